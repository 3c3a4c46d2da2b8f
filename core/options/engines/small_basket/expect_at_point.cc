#include <algorithm>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/options/engines/small_basket/expectation.h"

namespace kerneltd::small_basket {
namespace {

// Sums the weights under one kernel, an axis at a time, once for each order of derivative that is
// still wanted. It keeps its buffers from one point to the next.
class Contraction {
 public:
  // The derivatives are in the lattice's coordinates.
  Jet Run(const Layer& layer, const Vector& centres, const Vector& deviations, double reach,
          int derivatives) {
    const Lattice& lattice = layer.lattice;
    last_ = lattice.last_axis();
    derivatives_ = derivatives;
    jet_ = {};
    const double* corner = layer.weights.data();
    size_t size = 1;
    for (int axis = last_; axis >= 0; --axis) {
      GaussianTaps& kernel = kernels_[axis];
      kernel.Set(centres[axis], deviations[axis], reach, derivatives);
      const int begin = std::max(kernel.first(), 0);
      skipped_[axis] = begin - kernel.first();
      counts_[axis] = std::min(kernel.first() + kernel.count(), lattice.counts[axis]) - begin;
      if (counts_[axis] <= 0) return jet_;
      corner += begin * lattice.strides[axis];
      sums_[axis].resize(size);
      size *= counts_[axis];
    }
    // Only the first sum reads the layer, in which the kernel's lines lie apart.
    Index lines = counts_;
    lines[0] = 1;
    for (int order = 0; order <= derivatives; ++order) {
      double* sums = sums_[0].data();
      Index node = {};
      do {
        const double* line = corner;
        for (int axis = 1; axis < last_; ++axis) line += node[axis] * lattice.strides[axis];
        ApplyTaps(Taps(0, order), line, lattice.strides[0], {sums, sums + counts_[last_]});
        sums += counts_[last_];
      } while (Advance(node, lines, last_));
      orders_[0] = order;
      SumFrom<1>(order);
    }
    return jet_;
  }

 private:
  std::span<const double> Taps(int axis, int order) const {
    return kernels_[axis].taps(order).subspan(skipped_[axis], counts_[axis]);
  }

  // The earlier axes have taken `taken` derivatives.
  template <int kAxis>
  void SumFrom(int taken) {
    const double* values = sums_[kAxis - 1].data();
    for (int order = 0; taken + order <= derivatives_; ++order) {
      orders_[kAxis] = order;
      if (kAxis == last_) {
        Entry() = ApplyTaps(Taps(kAxis, order), values);
      } else if constexpr (kAxis + 1 < kMostAssets) {
        ApplyTaps(Taps(kAxis, order), values, sums_[kAxis].size(), sums_[kAxis]);
        SumFrom<kAxis + 1>(taken + order);
      }
    }
  }

  // That of `orders_`. The Hessian is filled from its diagonal up.
  double& Entry() {
    std::array<int, GaussianTaps::kMostDerivatives> axes = {};
    int taken = 0;
    for (int axis = 0; axis <= last_; ++axis) {
      for (int order = 0; order < orders_[axis]; ++order) axes[taken++] = axis;
    }
    if (taken == 0) return jet_.value;
    return taken == 1 ? jet_.gradient[axes[0]] : jet_.hessian[axes[0]][axes[1]];
  }

  int last_ = 0;
  int derivatives_ = 0;
  std::array<GaussianTaps, kMostAssets> kernels_;
  // The taps that fall before the lattice, and those within it.
  Index skipped_ = {};
  Index counts_ = {};
  Index orders_ = {};
  std::array<std::vector<double>, kMostAssets> sums_;
  Jet jet_;
};

}  // namespace

Jet ExpectAtPoint(const Timeline& timeline, const StepLaw& law, const Layer& next,
                  const Vector& log_prices, int derivatives) {
  const Lattice& lattice = next.lattice;
  Vector mean = {};
  Vector deviations = {};
  Matrix variances = {};
  for (int i = 0; i < lattice.axes; ++i) {
    mean[i] = log_prices[i] + law.drift[i] - lattice.origin[i];
    deviations[i] = law.factor[i][i] * lattice.inverse[i][i];
    variances[i][i] = Dot(law.factor[i], law.factor[i]);
  }
  thread_local Contraction contraction;
  Jet along_axes = contraction.Run(next, Times(lattice.inverse, mean), deviations,
                                   timeline.Reach(variances) + kReadingMargin, derivatives);

  Jet jet = {.value = law.discount * along_axes.value};
  const Matrix moves = Transposed(lattice.inverse);
  for (int i = 0; i < lattice.axes; ++i) {
    jet.gradient[i] = law.discount * Dot(moves[i], along_axes.gradient);
    for (int j = 0; j < i; ++j) along_axes.hessian[i][j] = along_axes.hessian[j][i];
  }
  for (int i = 0; derivatives > 1 && i < lattice.axes; ++i) {
    const Vector bent = Times(along_axes.hessian, moves[i]);
    for (int j = 0; j <= i; ++j) {
      jet.hessian[i][j] = jet.hessian[j][i] = law.discount * Dot(moves[j], bent);
    }
  }
  return jet;
}

}  // namespace kerneltd::small_basket
