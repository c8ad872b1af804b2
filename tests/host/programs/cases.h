// A program of many cases, so that it compiles once. Its first argument names the one to run.
#pragma once

#include <cassert>
#include <map>
#include <string>

inline std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

#define CASE(name)                                                       \
  static void name();                                                    \
  static const bool name##_listed = cases().emplace(#name, name).second; \
  static void name()
