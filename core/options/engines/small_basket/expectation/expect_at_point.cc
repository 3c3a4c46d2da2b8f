#include <algorithm>
#include <array>
#include <vector>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/kernels/lines/tap_sums.h"
#include "core/options/engines/small_basket/expectation/expectation.h"

namespace kerneltd::small_basket {
namespace {

// Sums the weights under one kernel, an axis at a time, with each order of derivative that is
// still wanted. It keeps its buffers from one point to the next.
class Contraction {
 public:
  // The derivatives are in the lattice's coordinates. The Hessian is filled from its diagonal up.
  Jet Run(const Layer& layer, const Vector& centres,
          const std::array<GaussianTaps, kMostAssets>& kernels, int derivatives) {
    const Lattice& lattice = layer.lattice;
    last_ = lattice.last_axis();
    derivatives_ = derivatives;
    jet_ = {};
    const double* corner = layer.weights.data();
    Index counts = {};
    size_t size = 1;
    for (int axis = last_; axis >= 0; --axis) {
      Axis& own = axes_[axis];
      const size_t row_size = kernels[axis].row_size();
      Grow(own.rows, TapRows::kMostRows * row_size);
      const auto [first, count] = kernels[axis].Write(centres[axis], derivatives, own.rows.data());
      const int begin = std::max(first, 0);
      counts[axis] = std::min(first + count, lattice.counts[axis]) - begin;
      if (counts[axis] <= 0) return jet_;
      own.taps = {&own.rows[begin - first], static_cast<size_t>(counts[axis]), derivatives + 1,
                  row_size};
      own.size = size;
      Grow(own.sums, TapRows::kMostRows * size);
      corner += begin * lattice.strides[axis];
      size *= counts[axis];
    }
    // Only the first sum reads the layer, in which the kernel's lines lie apart.
    double* sums = axes_[0].sums.data();
    counts[0] = 1;
    Index node = {};
    do {
      const double* line = corner;
      for (int axis = 1; axis < last_; ++axis) line += node[axis] * lattice.strides[axis];
      ApplyTaps(axes_[0].taps, line, lattice.strides[0], counts[last_], sums, axes_[0].size);
      sums += counts[last_];
    } while (Advance(node, counts, last_));
    GoOn<0>({});
    return jet_;
  }

 private:
  struct Axis {
    std::vector<double> rows;
    // Those of the rows that fall within the lattice.
    TapRows taps;
    // For each order, `size` sums over this axis and the earlier ones.
    std::vector<double> sums;
    size_t size = 0;
  };
  // The axes in which derivatives have been taken.
  struct Taken {
    int count = 0;
    std::array<int, GaussianTaps::kMostDerivatives> axes = {};
  };

  static void Grow(std::vector<double>& buffer, size_t size) {
    if (buffer.size() < size) buffer.resize(size);
  }

  // From each order's sums over kAxis.
  template <int kAxis>
  void GoOn(Taken taken) {
    const Axis& own = axes_[kAxis];
    for (const double* sums = own.sums.data();; sums += own.size) {
      if (kAxis == last_) {
        Entry(taken) = *sums;
      } else if constexpr (kAxis + 1 < kMostAssets) {
        Axis& next = axes_[kAxis + 1];
        next.taps.rows = derivatives_ - taken.count + 1;
        ApplyTaps(next.taps, sums, next.size, next.size, next.sums.data(), next.size);
        GoOn<kAxis + 1>(taken);
      }
      if (taken.count >= std::min(derivatives_, GaussianTaps::kMostDerivatives)) return;
      taken.axes[taken.count++] = kAxis;
    }
  }

  double& Entry(const Taken& taken) {
    const auto [first, second] = taken.axes;
    if (taken.count == 0) return jet_.value;
    return taken.count == 1 ? jet_.gradient[first] : jet_.hessian[first][second];
  }

  int last_ = 0;
  int derivatives_ = 0;
  std::array<Axis, kMostAssets> axes_;
  Jet jet_;
};

}  // namespace

Jet ExpectAtPoint(const StepLaw& law, const Layer& next, const Vector& log_prices,
                  int derivatives) {
  const Lattice& lattice = next.lattice;
  Vector mean = {};
  std::array<GaussianTaps, kMostAssets> kernels;
  for (int i = 0; i < lattice.axes; ++i) {
    mean[i] = log_prices[i] + law.drift[i] - lattice.origin[i];
    kernels[i] = {law.factor[i][i] * lattice.inverse[i][i], law.reach + kReadingMargin,
                  i == 0 ? law.discount : 1};
  }
  thread_local Contraction contraction;
  Jet along_axes = contraction.Run(next, Times(lattice.inverse, mean), kernels, derivatives);

  Jet jet = {.value = along_axes.value};
  const Matrix moves = Transposed(lattice.inverse);
  for (int i = 0; i < lattice.axes; ++i) {
    jet.gradient[i] = Dot(moves[i], along_axes.gradient);
    for (int j = 0; j < i; ++j) along_axes.hessian[i][j] = along_axes.hessian[j][i];
  }
  for (int i = 0; derivatives > 1 && i < lattice.axes; ++i) {
    const Vector bent = Times(along_axes.hessian, moves[i]);
    for (int j = 0; j <= i; ++j) jet.hessian[i][j] = jet.hessian[j][i] = Dot(moves[j], bent);
  }
  return jet;
}

}  // namespace kerneltd::small_basket
