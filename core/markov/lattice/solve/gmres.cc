#include "core/markov/lattice/solve/gmres.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/linalg/anderson.h"
#include "core/linalg/column_products.h"
#include "core/linalg/sparse_matrix.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// A long basis converges where a short one stalls, but each step costs its whole size.
constexpr size_t kBasisNumbers = 2'000'000;
constexpr size_t kShortestBasis = 10;
constexpr size_t kLongestBasis = 300;
constexpr double kWorkPerNumber = 0.5;

// Arnoldi's basis, with its Hessenberg matrix made triangular by Givens rotations.
class KrylovSpace {
 public:
  KrylovSpace(std::span<const double> start, double length) : residuals_{length} {
    basis_.emplace_back(start.size());
    AddScaled(start, 1 / length, 0, basis_[0]);
  }

  size_t size() const { return columns_.size(); }
  double residual() const { return std::abs(residuals_.back()); }
  std::span<const double> last() const { return basis_.back(); }

  // `image` is that of the last vector. Returns false if it adds nothing.
  bool Extend(std::vector<double> image) {
    std::vector<double> column;
    for (const std::vector<double>& vector : basis_) {
      AddScaled(vector, -column.emplace_back(Dot(vector, image)), 0, image);
    }
    const double length = Length(image);
    for (size_t i = 0; i < size(); ++i) Rotate(rotations_[i], column[i], column[i + 1]);
    const double diagonal = std::hypot(column.back(), length);
    if (!(diagonal > 0 && diagonal < kInfinity)) return false;
    rotations_.push_back({column.back() / diagonal, length / diagonal});
    column.back() = diagonal;
    residuals_.push_back(0);
    Rotate(rotations_.back(), residuals_[size()], residuals_.back());
    columns_.push_back(std::move(column));
    for (double& entry : image) entry *= length > 0 ? 1 / length : 0;
    basis_.push_back(std::move(image));
    return true;
  }

  void AddSolution(std::span<double> solution) {
    for (size_t j = size(); j-- > 0;) {
      const double weight = residuals_[j] / columns_[j][j];
      for (size_t i = 0; i < j; ++i) residuals_[i] -= weight * columns_[j][i];
      AddScaled(basis_[j], weight, 0, solution);
    }
  }

 private:
  struct Rotation {
    double cosine = 1;
    double sine = 0;
  };
  static void Rotate(Rotation by, double& first, double& second) {
    const double turned = by.cosine * first + by.sine * second;
    second = by.cosine * second - by.sine * first;
    first = turned;
  }

  std::vector<std::vector<double>> basis_;
  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> residuals_;
};

}  // namespace

absl::StatusOr<double> SolveByGmres(LinearMap map, std::span<const double> target, double precision,
                                    int most_steps, Meter& meter, std::span<double> solution) {
  std::ranges::fill(solution, 0);
  const double whole = Length(target);
  if (!(whole > 0 && whole < kInfinity)) return whole;
  const size_t longest = std::clamp(kBasisNumbers / target.size(), kShortestBasis, kLongestBasis);
  std::vector<double> residual(target.begin(), target.end());
  double left = whole;
  for (int steps = 0;;) {
    KrylovSpace space(residual, left);
    bool done = false;
    while (!done && space.size() < longest) {
      std::vector<double> image(target.size());
      KTD_RETURN_IF_ERROR(meter.Spend(kWorkPerNumber * (space.size() + 8.0) * target.size()));
      KTD_RETURN_IF_ERROR(map(space.last(), image));
      done = !space.Extend(std::move(image)) || space.residual() <= precision * whole ||
             ++steps >= most_steps || meter.should_finish();
    }
    left = space.residual();
    space.AddSolution(solution);
    if (done) return left / whole;
    KTD_RETURN_IF_ERROR(map(solution, residual));
    for (size_t i = 0; i < residual.size(); ++i) residual[i] = target[i] - residual[i];
    left = Length(residual);
    if (!(left > precision * whole)) return left / whole;
  }
}

}  // namespace kerneltd::lattice
