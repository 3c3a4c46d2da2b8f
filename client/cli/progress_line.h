#ifndef CLIENT_CLI_PROGRESS_LINE_H_
#define CLIENT_CLI_PROGRESS_LINE_H_

#include <string>

namespace kerneltd::cli {

// A bar on standard error, if that is a terminal. It is wiped when this is destroyed.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void Show(double fraction_done, const std::string& note) const;

 private:
  bool is_terminal_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_PROGRESS_LINE_H_
