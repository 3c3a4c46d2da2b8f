#include "core/options/calibration/least_squares.h"

#include <unsupported/Eigen/NonLinearOptimization>

#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// What Eigen's solver calls. A negative result stops it.
struct Objective {
  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& result) const {
    residuals({point.data(), static_cast<size_t>(point.size())}, {result.data(), count});
    return Interrupted() ? -1 : 0;
  }

  // NOLINTNEXTLINE(readability-identifier-naming): Eigen's name.
  int df(const Eigen::VectorXd& point, Eigen::MatrixXd& slopes) const {
    constexpr double kStep = 1e-5;
    Eigen::VectorXd here(values());
    Eigen::VectorXd there(values());
    (*this)(point, here);
    for (Eigen::Index column = 0; column < point.size(); ++column) {
      Eigen::VectorXd moved = point;
      moved[column] += kStep;
      if ((*this)(moved, there) < 0) return -1;
      slopes.col(column) = (there - here) / kStep;
    }
    return 0;
  }

  Eigen::Index values() const { return static_cast<Eigen::Index>(count); }

  Residuals residuals;
  size_t count;
};

}  // namespace

LeastSquares MinimiseSquares(Residuals residuals, size_t residual_count,
                             std::span<const double> start) {
  using enum Eigen::LevenbergMarquardtSpace::Status;
  Objective objective = {residuals, residual_count};
  Eigen::VectorXd point = Eigen::Map<const Eigen::VectorXd>(start.data(), std::ssize(start));
  Eigen::LevenbergMarquardt<Objective> solver(objective);
  solver.parameters.ftol = 1e-5;
  solver.parameters.xtol = 1e-6;
  solver.parameters.maxfev = 200;
  // A first step no longer than the start itself, and alike in every coordinate, cannot leap to a
  // bound.
  solver.parameters.factor = 1;
  solver.useExternalScaling = true;
  solver.diag = Eigen::VectorXd::Ones(point.size());
  const auto status = solver.minimize(point);
  return {{point.begin(), point.end()},
          solver.fnorm,
          status != TooManyFunctionEvaluation && status != UserAsked};
}

}  // namespace kerneltd
