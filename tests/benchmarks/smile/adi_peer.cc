#include "tests/benchmarks/smile/adi_peer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/options/smile_moments.h"

namespace kerneltd {
namespace {

// The grids were tuned for the least median error on the benchmark's markets.
constexpr double kVarianceReach = 3.2;
constexpr double kVarianceCrowding = 0.6;
constexpr double kPriceCrowding = 0.6;
// The scheme's theta.
constexpr double kImplicitShare = 1.0 / 3;
constexpr int kBand = 5;

#ifdef __AVX512F__
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Block = double __attribute__((vector_size(8 * kLanes), aligned(8), may_alias));

Block& At(double* first) { return *reinterpret_cast<Block*>(first); }
const Block& At(const double* first) { return *reinterpret_cast<const Block*>(first); }

// The Lagrange polynomial of one node at `place`, with its slope and half its curvature.
std::array<double, 3> Lagrange(std::span<const double> nodes, int own, double place) {
  std::array<double, 3> taylor = {1, 0, 0};
  for (int other = 0; other < std::ssize(nodes); ++other) {
    if (other == own) continue;
    const double scale = 1 / (nodes[own] - nodes[other]);
    const double offset = place - nodes[other];
    taylor = {scale * offset * taylor[0], scale * (offset * taylor[1] + taylor[0]),
              scale * (offset * taylor[2] + taylor[1])};
  }
  return taylor;
}

// Interpolates a function of a node's index on the six nodes around `place`.
double Interpolate(std::span<const double> nodes, double place, const auto& value_of) {
  constexpr int kPoints = 6;
  const auto above = static_cast<int>(std::ranges::lower_bound(nodes, place) - nodes.begin());
  const int first = std::clamp(above - kPoints / 2, 0, static_cast<int>(nodes.size()) - kPoints);
  double sum = 0;
  for (int k = 0; k < kPoints; ++k)
    sum += Lagrange(nodes.subspan(first, kPoints), k, place)[0] * value_of(first + k);
  return sum;
}

// A field has a row of kWidth variances for each spot, so that vectors run along the variance.
template <int kWidth>
class AdiSolver {
 public:
  AdiSolver(const OptionProblem& put, int price_nodes, int steps)
      : heston_(put.market.assets[0].heston.value()),
        rate_(put.market.rate.Forward(0)),
        is_american_(put.contract.american_from.has_value()),
        step_(put.contract.exercise_times.front() / steps),
        count_(price_nodes) {
    LayNodes(put.contract.expiry());
    SetVarianceOperator();
    SetPriceOperator();
    for (size_t date = 0; date < put.contract.exercise_times.size(); ++date) {
      Exercise();
      if (date == 0) DampedStep();
      for (int step = date == 0 ? 1 : 0; step < steps; ++step) Step();
    }
  }

  double Price(double spot) const {
    return Interpolate(spots_, spot, [&](int row) {
      return Interpolate(variances_, heston_.variance,
                         [&](int column) { return values_[row * kWidth + column]; });
    });
  }

 private:
  using Row = std::array<double, kWidth>;
  // On the spot before, the spot itself and the next.
  using Weights = std::array<double, 3>;

  // Stencils may read a little past either end.
  double* Field(int index) { return memory_[index * (count_ + 4) + 2].entries.data(); }

  void LayNodes(double years) {
    const double xi = heston_.volatility_of_variance;
    const double level = heston_.long_run_variance;
    const double top =
        std::pow(std::sqrt(std::max(heston_.variance, level)) +
                     kVarianceReach * xi * std::sqrt(MemoryYears(heston_, years) / 4),
                 2);
    const double scale =
        kVarianceCrowding * level * std::min(2.0, 0.2 + heston_.mean_reversion * level / (xi * xi));
    for (int i = 0; i < kWidth; ++i)
      variances_[i] = scale * std::sinh(std::asinh(top / scale) * i / (kWidth - 1));
    const double move = std::sqrt(0.5 * (heston_.variance + level) * years);
    const double low = std::asinh(-5 / kPriceCrowding);
    const double high = std::asinh((4 + 0.5 * std::sqrt(top * years) / move) / kPriceCrowding);
    for (int j = 0; j < count_; ++j) {
      spots_.push_back(std::exp(
          move * (kPriceCrowding * std::sinh(std::lerp(low, high, j / (count_ - 1.0))) - 0.25)));
    }
  }

  // Its implicit system is the same at every spot, so it is inverted once.
  void SetVarianceOperator() {
    const double xi = heston_.volatility_of_variance;
    std::array<Row, kWidth> system = {};
    for (int i = 0; i < kWidth; ++i) {
      const double variance = variances_[i];
      const double noise = i + 1 < kWidth ? xi * variance : 0;
      const int first = i + 2 < kWidth ? std::max(i - 2, 0) : kWidth - 3;
      const auto nodes = std::span(variances_).subspan(first, std::min(i + 3, kWidth) - first);
      for (int j = first; j < first + std::ssize(nodes); ++j) {
        const auto [value, slope, half_curvature] = Lagrange(nodes, j - first, variance);
        const double entry =
            heston_.mean_reversion * (heston_.long_run_variance - variance) * slope +
            xi * noise * half_curvature;
        variance_bands_[j - i + 2][i] = entry;
        mixed_bands_[j - i + 2][i] = heston_.correlation * noise * slope;
        system[j][i] = (i == j ? 1 : 0) - kImplicitShare * step_ * entry;
      }
      inverse_[i][i] = 1;
    }
    for (int pivot = 0; pivot < kWidth; ++pivot) {
      for (int row = 0; row < kWidth; ++row) {
        if (row == pivot || system[row][pivot] == 0) continue;
        const double factor = system[row][pivot] / system[pivot][pivot];
        for (int i = 0; i < kWidth; i += kLanes) {
          At(&system[row][i]) -= factor * At(&system[pivot][i]);
          At(&inverse_[row][i]) -= factor * At(&inverse_[pivot][i]);
        }
      }
    }
    for (int row = 0; row < kWidth; ++row) {
      for (double& entry : inverse_[row]) entry /= system[row][row];
    }
  }

  // Of S d/dS and S^2 / 2 d2/dS2, and then the factors of its implicit system.
  void SetPriceOperator() {
    const double first_slope = spots_[0] / (spots_[1] - spots_[0]);
    slopes_[0] = {0, -first_slope, first_slope};
    for (int j = 1; j + 1 < count_; ++j) {
      for (int k = 0; k < 3; ++k) {
        const auto [value, slope, half_curvature] =
            Lagrange(std::span(spots_).subspan(j - 1, 3), k, spots_[j]);
        slopes_[j][k] = spots_[j] * slope;
        curvatures_[j][k] = spots_[j] * spots_[j] * half_curvature;
      }
    }
    const double implicit = kImplicitShare * step_;
    for (int j = 0; j < count_; ++j) {
      for (int i = 0, node = j * kWidth; i < kWidth; i += kLanes, node += kLanes) {
        const auto entry = [&](int k) {
          return -implicit * (curvatures_[j][k] * At(&variances_[i]) + rate_ * slopes_[j][k]);
        };
        const Block pivot =
            1 / (1 + implicit * rate_ + entry(1) - entry(0) * At(upper_ + node - kWidth));
        At(pivots_ + node) = pivot;
        At(lower_ + node) = entry(0) * pivot;
        At(upper_ + node) = entry(2) * pivot;
      }
    }
  }

  // change_ = base + mixed * (the mixed term of field) + unmixed * (its other terms).
  void ApplyOperator(const double* field, double mixed, double unmixed, const double* base) {
    double* const change = change_;
    const double rate = rate_;
    for (int j = 0, end = count_; j < end; ++j) {
      const Weights slope = slopes_[j];
      const Weights curvature = curvatures_[j];
      for (int i = 0, node = j * kWidth; i < kWidth; i += kLanes, node += kLanes) {
        const auto along_price = [&](const Weights& weights, const double* middle) {
          return weights[0] * At(middle - kWidth) + weights[1] * At(middle) +
                 weights[2] * At(middle + kWidth);
        };
        const double* here = field + node;
        Block plain = At(&variances_[i]) * along_price(curvature, here) +
                      rate * (along_price(slope, here) - At(here));
        Block cross = {};
        for (int band = 0; band < kBand; ++band) {
          plain += At(&variance_bands_[band][i]) * At(here + band - 2);
          cross += At(&mixed_bands_[band][i]) * along_price(slope, here + band - 2);
        }
        At(change + node) = At(base + node) + mixed * cross + unmixed * plain;
      }
    }
  }

  // From change_ to solved_, along the price and then along the variance.
  void SolveImplicit() {
    constexpr int kBlocks = kWidth / kLanes;
    constexpr int kRows = kLanes == 8 ? 4 : 2;
    const int count = count_;
    const double* const change = change_;
    const double* const pivots = pivots_;
    const double* const lower = lower_;
    const double* const upper = upper_;
    double* const work = work_;
    double* const solved = solved_;
    Block carry[kBlocks] = {};
    for (int j = 0; j < count; ++j) {
      for (int b = 0, node = j * kWidth; b < kBlocks; ++b, node += kLanes) {
        At(work + node) = carry[b] =
            At(change + node) * At(pivots + node) - At(lower + node) * carry[b];
      }
    }
    for (int j = count - 2; j >= 0; --j) {
      for (int b = 0, node = j * kWidth; b < kBlocks; ++b, node += kLanes) {
        At(work + node) = carry[b] = At(work + node) - At(upper + node) * carry[b];
      }
    }
    for (int j = 0; j < count; j += kRows) {
      Block sums[kRows * kBlocks] = {};
      for (int i = 0; i < kWidth; ++i) {
        for (int row = 0; row < kRows; ++row) {
          for (int b = 0; b < kBlocks; ++b)
            sums[row * kBlocks + b] += work[(j + row) * kWidth + i] * At(&inverse_[i][b * kLanes]);
        }
      }
      for (int b = 0; b < kRows * kBlocks; ++b) At(solved + j * kWidth + b * kLanes) = sums[b];
    }
  }

  void Exercise() {
    for (int j = 0; j < count_; ++j) {
      for (int node = j * kWidth; node < (j + 1) * kWidth; ++node) {
        work_[node] = 1 - spots_[j] - values_[node];
        values_[node] += std::max(work_[node], 0.0);
      }
    }
    // The boundary moves little from one variance to the next.
    for (int i = 0, j = 0; i < kWidth; ++i) {
      while (j + 2 < count_ && work_[(j + 1) * kWidth + i] > 0) ++j;
      while (j > 0 && work_[j * kWidth + i] <= 0) --j;
      const int node = j * kWidth + i;
      if (j == 0 || work_[node + kWidth] > 0) continue;
      const double fall = work_[node] - work_[node + kWidth];
      const double place = work_[node] / fall;
      const double missing = 0.5 * fall * (place * (place - 1) + 1.0 / 6);
      values_[node] += missing * (1 - place);
      values_[node + kWidth] += missing * place;
    }
  }

  // Three implicit thirds of a step.
  void DampedStep() {
    for (int third = 0; third < 3; ++third) {
      ApplyOperator(values_, step_ / 3, step_ / 3, premiums_);
      SolveImplicit();
      for (int node = 0; node < count_ * kWidth; ++node) {
        values_[node] += solved_[node];
        if (is_american_) values_[node] = std::max(values_[node], 1 - spots_[node / kWidth]);
      }
    }
  }

  void Step() {
    ApplyOperator(values_, step_, step_, premiums_);
    SolveImplicit();
    ApplyOperator(solved_, step_ / 2, (0.5 - kImplicitShare) * step_, change_);
    SolveImplicit();
    double* __restrict values = values_;
    double* __restrict premiums = premiums_;
    const double* __restrict solved = solved_;
    if (!is_american_) {
      for (int node = 0; node < count_ * kWidth; ++node) values[node] += solved[node];
      return;
    }
    for (int j = 0; j < count_; ++j) {
      const double payoff = 1 - spots_[j];
#pragma omp simd
      for (int node = j * kWidth; node < (j + 1) * kWidth; ++node) {
        const double held = values[node] + solved[node] - premiums[node];
        values[node] = std::max(held, payoff);
        premiums[node] = values[node] - held;
      }
    }
  }

  const Heston heston_;
  const double rate_;
  const bool is_american_;
  const double step_;
  const int count_;
  std::vector<double> spots_;
  std::vector<Weights> slopes_ = std::vector<Weights>(count_);
  std::vector<Weights> curvatures_ = slopes_;
  alignas(64) Row variances_ = {};
  alignas(64) std::array<Row, kBand> variance_bands_ = {};
  alignas(64) std::array<Row, kBand> mixed_bands_ = {};
  // Transposed.
  alignas(64) std::array<Row, kWidth> inverse_ = {};
  struct alignas(64) AlignedRow {
    Row entries = {};
  };
  std::vector<AlignedRow> memory_ = std::vector<AlignedRow>(8 * (count_ + 4));
  double* values_ = Field(0);
  double* change_ = Field(1);
  double* solved_ = Field(2);
  double* work_ = Field(3);
  double* pivots_ = Field(4);
  double* lower_ = Field(5);
  double* upper_ = Field(6);
  // What exercise added in the last step.
  double* premiums_ = Field(7);
};

template <int kWidth>
std::vector<double> Extrapolate(const OptionProblem& put, AdiSize size,
                                std::span<const double> spots) {
  const AdiSolver<kWidth> fine(put, size.price_nodes, size.steps);
  const AdiSolver<kWidth> coarse(put, size.price_nodes / 2, size.steps / 2);
  std::vector<double> prices;
  prices.reserve(spots.size());
  for (const double spot : spots) {
    const double price = (4 * fine.Price(spot) - coarse.Price(spot)) / 3;
    prices.push_back(put.contract.american_from ? std::max(price, 1 - spot) : price);
  }
  return prices;
}

}  // namespace

std::vector<double> AdiPrices(const OptionProblem& put, AdiSize size,
                              std::span<const double> spots) {
  if (size.variance_nodes == 16) return Extrapolate<16>(put, size, spots);
  if (size.variance_nodes == 24) return Extrapolate<24>(put, size, spots);
  return size.variance_nodes == 32 ? Extrapolate<32>(put, size, spots)
                                   : Extrapolate<48>(put, size, spots);
}

}  // namespace kerneltd
