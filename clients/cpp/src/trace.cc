#include "trace.h"

#include <backtrace.h>
#include <cxxabi.h>
#include <execinfo.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string_view>
#include <typeinfo>

namespace {

constexpr size_t kMostReasonBytes = 1900;
constexpr size_t kMostMessageBytes = 1200;

thread_local std::array<void*, 32> frames;
thread_local int depth = 0;

std::string Demangle(const char* name) {
  char* readable = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  std::string text = readable != nullptr ? readable : name;
  std::free(readable);
  return text;
}

void IgnoreError(void*, const char*, int) {}

int AppendFrame(void* text, uintptr_t, const char* file, int line, const char* function) {
  if (file != nullptr && function != nullptr) {
    *static_cast<std::string*>(text) +=
        std::string("\n  at ") + file + ":" + std::to_string(line) + " in " + Demangle(function);
  }
  return 0;
}

// Returns the length of the first UTF-8 character, or 0 if it is invalid or incomplete.
size_t CharacterSize(std::string_view text) {
  const unsigned char lead = text[0];
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return 0;
  uint32_t code = lead & (0x7F >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? 0 : size;
}

}  // namespace

std::string Cut(std::string_view text, size_t most) {
  std::string kept;
  while (kept.size() < most && !text.empty()) {
    const size_t size = CharacterSize(text);
    if (kept.size() + size > most) break;
    kept += size == 0 ? "?" : text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return kept;
}

// The stack is gone by the time of the catch, so the linker's --wrap sends every throw here first.
extern "C" [[noreturn]] void __real___cxa_throw(void*, std::type_info*, void (*)(void*));
extern "C" [[noreturn]] void __wrap___cxa_throw(void* error, std::type_info* type,
                                                void (*destroy)(void*)) {
  depth = backtrace(frames.data(), frames.size());
  __real___cxa_throw(error, type, destroy);
}

std::string ReportException() {
  static backtrace_state* const state = backtrace_create_state(nullptr, 0, IgnoreError, nullptr);
  std::string text = Demangle(abi::__cxa_current_exception_type()->name());
  try {
    throw;
  } catch (const std::exception& error) {
    text += ": " + Cut(error.what(), kMostMessageBytes);
  } catch (const char* message) {
    text += ": " + Cut(message, kMostMessageBytes);
  } catch (...) {
    text += " was thrown";
  }
  for (int i = 1; i < depth; ++i) {
    // A return address is one past its call.
    const uintptr_t call = reinterpret_cast<uintptr_t>(frames[i]) - 1;
    backtrace_pcinfo(state, call, AppendFrame, IgnoreError, &text);
  }
  std::cerr << text << '\n';
  return Cut(text, kMostReasonBytes);
}
