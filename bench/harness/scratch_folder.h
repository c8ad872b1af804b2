#pragma once

#include <ascjit/error.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace ascjit::bench {

/// A new private folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code error;
    std::string name = std::filesystem::temp_directory_path(error) / "ascjit-bench-XXXXXX";
    if (error || mkdtemp(name.data()) == nullptr) {
      throw UsageError("cannot make a temporary folder; check TMPDIR");
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ascjit::bench
