#ifndef CORE_LINALG_ANDERSON_H_
#define CORE_LINALG_ANDERSON_H_

#include <cstddef>
#include <span>
#include <vector>

namespace kerneltd {

// Anderson acceleration of an iteration x <- x + step(x): of all the combinations of recent
// iterates it takes the one whose combined step is shortest. On a linear problem it is GMRES.
class Anderson {
 public:
  // It forgets everything each time it has kept `depth` iterates.
  explicit Anderson(size_t depth) : depth_(depth) {}

  // Replaces `point`, whose step is `step`, with the next one to try. Returns the length of the
  // combined step.
  double Advance(std::span<double> point, std::span<const double> step);

  // For when the iteration itself has changed.
  void Restart();

 private:
  void Remember(std::span<const double> image, std::span<const double> step);

  size_t depth_;
  // An image is a point plus its step.
  std::vector<double> last_image_;
  std::vector<double> last_step_;
  // Orthonormal combinations of the changes in the step, and the same of the changes in the image.
  std::vector<std::vector<double>> step_changes_;
  std::vector<std::vector<double>> image_changes_;
};

double Length(std::span<const double> vector);

}  // namespace kerneltd

#endif  // CORE_LINALG_ANDERSON_H_
