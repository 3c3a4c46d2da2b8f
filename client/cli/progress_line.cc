#include "client/cli/progress_line.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"

namespace kerneltd::cli {
namespace {

constexpr char kClearLine[] = "\r\033[K";
constexpr int kBarWidth = 30;

}  // namespace

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (is_terminal_) std::cerr << kClearLine;
}

void ProgressLine::Show(double fraction_done, const std::string& note) const {
  if (!is_terminal_) return;
  const double done = std::clamp(fraction_done, 0.0, 1.0);
  std::cerr << absl::StrFormat("%s[%-*s] %3.0f%%  %s", kClearLine, kBarWidth,
                               std::string(static_cast<size_t>(done * kBarWidth), '#'), 100 * done,
                               note);
}

}  // namespace kerneltd::cli
