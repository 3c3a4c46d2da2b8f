#include "core/linalg/anderson.h"

#include <cmath>
#include <utility>

#include "core/linalg/column_products.h"
#include "core/linalg/sparse_matrix.h"

namespace kerneltd {
namespace {

// A change that keeps less of its length than this, beside the earlier ones, is rounding error.
constexpr double kLeastIndependence = 1e-9;

void Subtract(double factor, std::span<const double> terms, std::span<double> from) {
  AddScaled(terms, -factor, 0, from);
}

}  // namespace

double Length(std::span<const double> vector) { return std::sqrt(Dot(vector, vector)); }

void Anderson::Restart() {
  last_step_.clear();
  step_changes_.clear();
  image_changes_.clear();
}

void Anderson::Remember(std::span<const double> image, std::span<const double> step) {
  std::vector<double> step_change = std::exchange(last_step_, {step.begin(), step.end()});
  std::vector<double> image_change = std::exchange(last_image_, {image.begin(), image.end()});
  if (step_change.empty()) return;
  Subtract(1, step, step_change);
  Subtract(1, image, image_change);
  const double whole_length = Length(step_change);
  for (size_t k = 0; k < step_changes_.size(); ++k) {
    const double overlap = Dot(step_changes_[k], step_change);
    Subtract(overlap, step_changes_[k], step_change);
    Subtract(overlap, image_changes_[k], image_change);
  }
  const double length = Length(step_change);
  if (!(length > kLeastIndependence * whole_length)) return;
  const double scale = 1 / length;
  for (double& entry : step_change) entry *= scale;
  for (double& entry : image_change) entry *= scale;
  step_changes_.push_back(std::move(step_change));
  image_changes_.push_back(std::move(image_change));
}

double Anderson::Advance(std::span<double> point, std::span<const double> step) {
  Subtract(-1, step, point);
  Remember(point, step);
  std::vector<double> combined(step.begin(), step.end());
  for (size_t k = 0; k < step_changes_.size(); ++k) {
    const double overlap = Dot(step_changes_[k], combined);
    Subtract(overlap, step_changes_[k], combined);
    Subtract(overlap, image_changes_[k], point);
  }
  if (step_changes_.size() >= depth_) Restart();
  return Length(combined);
}

}  // namespace kerneltd
