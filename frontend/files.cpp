#include "frontend/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/xxhash.h>

#include <memory>
#include <utility>

#include "intrinsics/embedded.h"

namespace ascjit::frontend {
namespace {

namespace vfs = llvm::vfs;
using Kind = Dependency::Kind;

Files::Seen read(const std::string& path) {
  Files::Seen seen{{.path = path}, {}};
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) return seen;
  seen.dependency.kind = Kind::other;
  if (!llvm::sys::fs::is_regular_file(status)) return seen;
  // Volatile: a mapping would fault if an editor truncated the file.
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!buffer) return seen;
  seen.text = (*buffer)->getBuffer();
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(seen.text));
  seen.dependency.kind = Kind::file;
  seen.dependency.hash = {hash.low64, hash.high64};
  return seen;
}

/// The very bytes that were hashed, whatever has happened to the file since.
class Snapshot final : public vfs::File {
 public:
  Snapshot(const vfs::Status& status, llvm::StringRef text)
      : status_(vfs::Status::copyWithNewSize(status, text.size())), text_(text) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  llvm::StringRef text_;
};

class RecordingDisk final : public vfs::ProxyFileSystem {
 public:
  explicit RecordingDisk(Files& files)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), files_(files) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& twine) override {
    const std::string path = twine.str();
    if (is_builtin(path) || path.starts_with(header_root) ||
        files_.look_at(path).dependency.kind == Kind::missing) {
      return std::make_error_code(std::errc::no_such_file_or_directory);
    }
    return ProxyFileSystem::status(path);
  }

  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const llvm::ErrorOr<vfs::Status> found = status(path);
    if (!found) return found.getError();
    const Files::Seen& seen = files_.look_at(path.str());
    if (seen.dependency.kind == Kind::file) return std::make_unique<Snapshot>(*found, seen.text);
    return std::make_error_code(found->isDirectory() ? std::errc::is_a_directory
                                                     : std::errc::permission_denied);
  }

 private:
  Files& files_;
};

}  // namespace

bool is_current(const Dependency& dependency) {
  return read(dependency.path).dependency == dependency;
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> Files::mount() {
  auto overlay = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<RecordingDisk>(*this));
  auto memory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  overlay->pushOverlay(memory);

  for (const EmbeddedFile& file : embedded_files()) {
    memory->addFileNoOwn(llvm::Twine(builtin_root) + file.path, 0, {file.contents(), file.path});
  }
  for (const auto& [name, text] : request_.headers) {
    const std::string path = std::string(header_root) + '/' + name;
    memory->addFileNoOwn(path, 0, {text, name});
    // A quoted #include looks beside the source before it tries any folder.
    llvm::SmallString<128> beside = llvm::sys::path::parent_path(request_.name);
    llvm::sys::path::append(beside, name);
    memory->addHardLink(beside, path);
    in_memory_[path] = in_memory_[beside.str().str()] = text;
  }
  return overlay;
}

const Files::Seen& Files::look_at(const std::string& path) {
  const auto found = seen_.find(path);
  return found != seen_.end() ? found->second : seen_[path] = read(path);
}

std::vector<Dependency> Files::dependencies() const {
  std::vector<Dependency> all;
  for (const auto& [path, seen] : seen_) {
    // The request holds the source's own text.
    if (path != request_.name) all.push_back(seen.dependency);
  }
  return all;
}

std::string_view Files::text_of(const std::string& path) const {
  const std::string plain = llvm::sys::path::remove_leading_dotslash(path).str();
  if (plain == llvm::sys::path::remove_leading_dotslash(request_.name)) return request_.source;
  for (const std::string& spelling : {plain, "./" + plain}) {
    if (const auto found = in_memory_.find(spelling); found != in_memory_.end()) {
      return found->second;
    }
    if (const auto found = seen_.find(spelling); found != seen_.end()) return found->second.text;
  }
  return {};
}

std::string Files::line(const std::string& path, std::uint32_t number) const {
  const std::string_view text = text_of(path);
  std::size_t offset = 0;
  for (std::uint32_t line = 1; line < number; ++line) {
    offset = text.find('\n', offset);
    if (offset++ == std::string_view::npos) return {};
  }
  return line_around(text, offset);
}

std::string line_around(std::string_view text, std::size_t offset) {
  constexpr std::size_t longest = 500;
  const std::size_t start = text.substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
  return line.size() <= longest ? std::string(line) : std::string();
}

}  // namespace ascjit::frontend
