#include "core/support/interruption.h"

#include <exception>
#include <utility>

namespace kerneltd {
namespace {

thread_local const InterruptionScope* innermost = nullptr;

// Neither std::sort nor nanoflann can be stopped in any other way. It never passes Escape::Run.
struct Leaving : std::exception {};

}  // namespace

InterruptionScope::InterruptionScope(absl::FunctionRef<bool()> cancelled)
    : cancelled_(cancelled), outer_(std::exchange(innermost, this)) {}

InterruptionScope::~InterruptionScope() { innermost = outer_; }

bool Interrupted() { return innermost != nullptr && innermost->cancelled_(); }

bool Escape::Run(absl::FunctionRef<void(Escape&)> work) {
  Escape escape;
  try {
    work(escape);
  } catch (const Leaving&) {
    return false;
  }
  return true;
}

void Escape::LeaveIfInterrupted() {
  if (Interrupted()) throw Leaving();
}

}  // namespace kerneltd
