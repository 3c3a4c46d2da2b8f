#include "tests/benchmarks/small_baskets/fft_peer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kerneltd {
namespace {

using small_basket::Advance;
using small_basket::Dot;
using small_basket::InverseOfLower;
using small_basket::Matrix;
using small_basket::Times;
using small_basket::Transposed;

// In deviations of the whole life. Less wraps around, and more wastes nodes.
constexpr double kReach = 4.5;
constexpr double kTurn = 0.5;

Matrix Product(const Matrix& left, const Matrix& right) {
  Matrix product;
  for (size_t i = 0; i < left.size(); ++i) product[i] = Times(Transposed(right), left[i]);
  return product;
}

// By kTurn in the plane of each pair of axes.
Matrix Rotation(int axes) {
  Matrix rotation = {};
  for (int i = 0; i < axes; ++i) rotation[i][i] = 1;
  for (int i = 0; i < axes; ++i) {
    for (int j = 0; j < i; ++j) {
      for (auto& row : rotation) {
        const auto turned = std::complex(row[i], row[j]) * std::polar(1.0, kTurn);
        row[i] = turned.real();
        row[j] = turned.imag();
      }
    }
  }
  return rotation;
}

}  // namespace

FftPeer::FftPeer(const OptionProblem& problem, Frame frame, int side, double range)
    : problem_(problem),
      law_(small_basket::Timeline(problem).LawTo(0, 0)),
      last_(static_cast<int>(problem.market.assets.size()) - 1),
      side_(side) {
  const int axes = last_ + 1;
  // At first each axis is in deviations of a step.
  for (int i = 0; i < axes; ++i) basis_[i][i] = std::sqrt(Dot(law_.factor[i], law_.factor[i]));
  inverse_ = InverseOfLower(basis_, axes);
  if (frame == Frame::kTurned) {
    basis_ = Product(law_.factor, Rotation(axes));
    inverse_ = Product(Transposed(Rotation(axes)), InverseOfLower(law_.factor, axes));
  }
  size_t size = 1;
  for (int axis = 0; axis < axes; ++axis) {
    double half_width = kReach * std::sqrt(problem.contract.exercise_times.size());
    for (const double entry : inverse_[axis]) half_width += range * std::abs(entry);
    for (int i = 0; i < axes; ++i) {
      basis_[i][axis] *= 2 * half_width / side;
      inverse_[axis][i] /= 2 * half_width / side;
    }
    counts_[axis] = side;
    size *= side;
  }
  values_.resize(size);
  payoffs_.resize(size);
  spectrum_.resize(size / side * (side / 2 + 1));
  symbol_.resize(spectrum_.size());
  auto* spectrum = reinterpret_cast<fftwf_complex*>(spectrum_.data());
  fftwf_set_timelimit(1);
  forward_ = fftwf_plan_dft_r2c(axes, counts_.data(), values_.data(), spectrum, FFTW_MEASURE);
  backward_ = fftwf_plan_dft_c2r(axes, counts_.data(), spectrum, values_.data(), FFTW_MEASURE);
}

FftPeer::~FftPeer() {
  fftwf_destroy_plan(forward_);
  fftwf_destroy_plan(backward_);
}

FftPeer::Vector FftPeer::LogPrices(const Index& node) const {
  Vector place = {};
  for (int axis = 0; axis <= last_; ++axis)
    place[axis] = node[axis] - (side_ - 1) / 2.0 + 0.13 * axis;
  return Times(basis_, place);
}

void FftPeer::FillPayoffs() {
  std::vector<float> growths;
  for (int i = 0; i <= last_; ++i) {
    for (int place = 0; place < side_; ++place)
      growths.push_back(std::exp(static_cast<float>(place * basis_[i][last_])));
  }
  const Basket basket = problem_.contract.basket;
  const auto strike = static_cast<float>(problem_.contract.strike);
  float* line = payoffs_.data();
  Index node = {};
  do {
    const Vector log_prices = LogPrices(node);
    std::fill_n(line, side_, basket == Basket::kMinimum ? strike : 0);
    for (int i = 0; i <= last_; ++i) {
      const Asset& asset = problem_.market.assets[i];
      const auto first = static_cast<float>(asset.weight * asset.spot * std::exp(log_prices[i]));
      std::transform(line, line + side_, growths.data() + i * static_cast<size_t>(side_), line,
                     [=](float level, float growth) {
                       if (basket == Basket::kArithmetic) return level + first * growth;
                       return basket == Basket::kMaximum ? std::max(level, first * growth)
                                                         : std::min(level, first * growth);
                     });
    }
    for (int place = 0; place < side_; ++place, ++line) *line = std::max(strike - *line, 0.0F);
  } while (Advance(node, counts_, last_));
}

// The step's characteristic function, with the discount and FFTW's scale.
void FftPeer::FillSymbol() {
  const double unit = 2 * std::numbers::pi / side_;
  const Vector drift = Times(inverse_, law_.drift);
  const Matrix noise = Transposed(Product(inverse_, law_.factor));
  Vector along = {};
  along[last_] = unit;
  const Vector noise_along = Times(noise, along);
  const auto square = static_cast<float>(Dot(noise_along, noise_along));
  std::vector<std::complex<float>> phases;
  for (int place = 0; place <= side_ / 2; ++place) {
    phases.emplace_back(std::polar(law_.discount / static_cast<double>(values_.size()),
                                   place * unit * drift[last_]));
  }
  std::vector<float> sizes(phases.size());
  auto entry = symbol_.begin();
  Index node = {};
  do {
    Vector frequency = {};
    for (int i = 0; i < last_; ++i)
      frequency[i] = unit * (node[i] - (2 * node[i] > side_ ? side_ : 0));
    const Vector noise_across = Times(noise, frequency);
    const auto constant = static_cast<float>(Dot(noise_across, noise_across));
    const auto linear = static_cast<float>(2 * Dot(noise_across, noise_along));
    for (int place = 0; place <= side_ / 2; ++place) {
      const auto k = static_cast<float>(place);
      // The floor keeps subnormal numbers out.
      sizes[place] = std::exp(std::max(-(constant + k * (linear + k * square)) / 2, -40.0F));
    }
    const auto phase = std::polar(1.0F, static_cast<float>(Dot(frequency, drift)));
    for (size_t place = 0; place < phases.size(); ++place)
      *entry++ = sizes[place] * phase * phases[place];
  } while (Advance(node, counts_, last_));
}

void FftPeer::Sweep() {
  FillPayoffs();
  FillSymbol();
  std::ranges::copy(payoffs_, values_.begin());
  for (size_t date = 1; date < problem_.contract.exercise_times.size(); ++date) {
    fftwf_execute(forward_);
    for (size_t i = 0; i < spectrum_.size(); ++i) spectrum_[i] *= symbol_[i];
    fftwf_execute(backward_);
    for (size_t i = 0; i < values_.size(); ++i) values_[i] = std::max(values_[i], payoffs_[i]);
  }
}

double FftPeer::Price(std::span<const double> spots) const {
  const Matrix whitening = InverseOfLower(law_.factor, last_ + 1);
  Vector mean = law_.drift;
  for (int i = 0; i <= last_; ++i) mean[i] += std::log(spots[i] / problem_.market.assets[i].spot);
  double sum = 0;
  double total = 0;
  auto value = values_.begin();
  Index node = {};
  do {
    Vector move = LogPrices(node);
    for (int i = 0; i <= last_; ++i) move[i] -= mean[i];
    move = Times(whitening, move);
    const double density = std::exp(std::max(-Dot(move, move) / 2, -40.0));
    sum += density * *value++;
    total += density;
  } while (Advance(node, counts_, last_ + 1));
  return law_.discount * sum / total;
}

}  // namespace kerneltd
