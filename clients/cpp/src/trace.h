#pragma once

#include <string>

// Call inside a catch block. Prints the exception and where it was thrown to stderr, and returns
// the same text as valid UTF-8 that is short enough for a resignation.
std::string ReportException();
