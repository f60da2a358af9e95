#pragma once

#include <string>
#include <string_view>

// Call inside a catch block. Prints the exception and where it was thrown to stderr, and returns
// the same text as valid UTF-8 that is short enough for a resignation.
std::string ReportException();

// Keeps at most `most` bytes, and replaces those that are not valid UTF-8.
std::string Cut(std::string_view text, size_t most);
