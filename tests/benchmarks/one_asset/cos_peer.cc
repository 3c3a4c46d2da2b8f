#include "tests/benchmarks/one_asset/cos_peer.h"

#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace kerneltd {
namespace {

using std::numbers::pi;

#ifdef __AVX512F__
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

// cos(k angle) and sin(k angle), each block from the one before by a rotation.
struct Harmonics {
  explicit Harmonics(int capacity) : cosines(capacity, 1), sines(capacity) {}

  [[gnu::always_inline]] void Fill(double angle, int count) {
    double turn_cosine = std::cos(angle);
    double turn_sine = std::sin(angle);
    cosines[0] = 1;
    sines[0] = 0;
    for (int known = 1; known < count; known *= 2) {
      const int block = std::min(known, count - known);
      const double* cosine = cosines.data();
      const double* sine = sines.data();
      double* __restrict next_cosine = &cosines[known];
      double* __restrict next_sine = &sines[known];
#pragma omp simd
      for (int k = 0; k < block; ++k) {
        next_cosine[k] = cosine[k] * turn_cosine - sine[k] * turn_sine;
        next_sine[k] = cosine[k] * turn_sine + sine[k] * turn_cosine;
      }
      const double doubled_sine = 2 * turn_cosine * turn_sine;
      turn_cosine = turn_cosine * turn_cosine - turn_sine * turn_sine;
      turn_sine = doubled_sine;
    }
  }

  std::vector<double> cosines;
  std::vector<double> sines;
};

template <typename T>
using FftwArray = std::unique_ptr<T[], decltype(&fftw_free)>;
using FftwPlan = std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)>;

}  // namespace

class CosPeer::Series {
 public:
  explicit Series(int terms) : terms_(terms) {
    for (int k = 1; k < 2 * terms; ++k) reciprocals_[k] = 1.0 / k;
  }

  void Solve(const FlatOption& put, Interval range, const Jumps& jumps) {
    strike_ = put.strike;
    low_ = range.low;
    fundamental_ = pi / range.width();
    const double step = put.times.front();
    const double variance = put.volatility * put.volatility * step;
    SetCharacteristicFunction(put.rate * step, variance);
    if (jumps.intensity > 0) AddJumps(jumps, step);
    harmonics_.Fill(-fundamental_ * low_, terms_);
    SetPayoffCoefficients(0);
    TakeExpectation();
    double boundary = -std::sqrt(variance);
    double trend = 0;
    for (size_t date = 1; date < put.times.size(); ++date) {
      const double next = FindBoundary(boundary + 0.7 * trend);
      if (date > 1) trend = next - boundary;
      boundary = next;
      const double angle = fundamental_ * (boundary - low_);
      harmonics_.Fill(angle, 2 * terms_);
      SetPayoffCoefficients(boundary);
      AddContinuationCoefficients(angle);
      TakeExpectation();
    }
  }

  PeerQuote At(double spot) {
    const auto [value, first, second] = Continuation(std::log(spot / strike_));
    return {strike_ * value, strike_ * first / spot, strike_ * (second - first) / (spot * spot)};
  }

 private:
  struct Derivatives {
    double value;
    double first;
    double second;
  };

  void SetCharacteristicFunction(double interest, double variance) {
    harmonics_.Fill(fundamental_ * (interest - variance / 2), terms_);
#pragma omp simd
    for (int k = 0; k < terms_; ++k) {
      frequencies_[k] = k * fundamental_;
      dampings_[k] = 1 / (1 + frequencies_[k] * frequencies_[k]);
      const double exponent = -interest - variance / 2 * frequencies_[k] * frequencies_[k];
      const double modulus = std::exp(std::max(exponent, -200.0));
      step_real_[k] = modulus * harmonics_.cosines[k];
      step_imaginary_[k] = modulus * harmonics_.sines[k];
    }
    step_real_[0] /= 2;
  }

  void AddJumps(const Jumps& jumps, double step) {
    const double count = jumps.intensity * step;
    const double half_variance = jumps.log_deviation * jumps.log_deviation / 2;
    const double mean_jump = std::expm1(jumps.log_mean + half_variance);
    harmonics_.Fill(fundamental_ * jumps.log_mean, terms_);
#pragma omp simd
    for (int k = 0; k < terms_; ++k) {
      const double size =
          count * std::exp(std::max(-half_variance * frequencies_[k] * frequencies_[k], -200.0));
      const double modulus = std::exp(size * harmonics_.cosines[k] - count);
      const double angle = size * harmonics_.sines[k] - count * mean_jump * frequencies_[k];
      // Two sines vectorise, where a sine and a cosine would become one scalar call.
      const double real = modulus * std::sin(angle + pi / 2);
      const double imaginary = modulus * std::sin(angle);
      const double product = step_real_[k] * real - step_imaginary_[k] * imaginary;
      step_imaginary_[k] = step_real_[k] * imaginary + step_imaginary_[k] * real;
      step_real_[k] = product;
    }
  }

  // Of 1 - exp(x) up to `boundary`, at which the harmonics must stand.
  void SetPayoffCoefficients(double boundary) {
    const double at_boundary = std::exp(boundary);
    const double at_low = std::exp(low_);
    const double scale = 2 * fundamental_ / pi;
    const double period = 1 / fundamental_;
#pragma omp simd
    for (int k = 0; k < terms_; ++k) {
      const double wave = harmonics_.cosines[k] + frequencies_[k] * harmonics_.sines[k];
      coefficients_[k] = scale * (harmonics_.sines[k] * reciprocals_[k] * period -
                                  (at_boundary * wave - at_low) * dampings_[k]);
    }
    coefficients_[0] += scale * (boundary - low_);
  }

  // The Hankel and Toeplitz products, as the continuation value times the indicator of where it
  // applies: three real transforms.
  void AddContinuationCoefficients(double angle) {
    fftw_complex* spectrum = spectrum_.get();
    std::fill_n(&spectrum[terms_][0], 2 * terms_ + 2, 0.0);
    for (int k = 0; k < terms_; ++k) {
      spectrum[k][0] = real_[k];
      spectrum[k][1] = imaginary_[k];
    }
    spectrum[0][0] *= 2;
    fftw_execute_dft_c2r(to_samples_.get(), spectrum, samples_.get());
#pragma omp simd
    for (int k = 0; k < 2 * terms_; ++k) {
      spectrum[k][0] = -harmonics_.sines[k] * reciprocals_[k];
      spectrum[k][1] = (1 - 2 * (k & 1) - harmonics_.cosines[k]) * reciprocals_[k];
    }
    spectrum[0][0] = pi - angle;
    std::fill_n(&spectrum[2 * terms_][0], 2, 0.0);
    fftw_execute_dft_c2r(to_samples_.get(), spectrum, indicator_.get());
#pragma omp simd
    for (int i = 0; i < 4 * terms_; ++i) samples_[i] *= indicator_[i];
    fftw_execute(to_spectrum_.get());
    const double scale = 1 / (4 * pi * terms_);
    for (int k = 0; k < terms_; ++k) coefficients_[k] += scale * spectrum[k][0];
  }

  void TakeExpectation() {
#pragma omp simd
    for (int k = 0; k < terms_; ++k) {
      real_[k] = step_real_[k] * coefficients_[k];
      imaginary_[k] = step_imaginary_[k] * coefficients_[k];
    }
  }

  // The harmonics stay in registers, a vector at a time.
  Derivatives Continuation(double x) const {
    using Block = double __attribute__((vector_size(8 * kLanes), aligned(8), may_alias));
    const auto load = [](const double& first) { return *reinterpret_cast<const Block*>(&first); };
    const std::complex<double> one = std::polar(1.0, fundamental_ * (x - low_));
    const std::complex<double> two = one * one;
    const std::complex<double> four = two * two;
    const std::complex<double> turn = kLanes == 8 ? four * four : four;
    Block cosine = {};
    Block sine = {};
    const std::complex<double> powers[] = {1,    one,        two,        two * one,
                                           four, four * one, four * two, four * (two * one)};
    for (int k = 0; k < kLanes; ++k) {
      cosine[k] = powers[k].real();
      sine[k] = powers[k].imag();
    }
    Block value = {};
    Block first = {};
    Block second = {};
    for (int k = 0; k < terms_; k += kLanes) {
      const Block frequency = load(frequencies_[k]);
      const Block term = load(real_[k]) * cosine - load(imaginary_[k]) * sine;
      value += term;
      first -= frequency * (load(real_[k]) * sine + load(imaginary_[k]) * cosine);
      second -= frequency * frequency * term;
      const Block turned = cosine * turn.real() - sine * turn.imag();
      sine = cosine * turn.imag() + sine * turn.real();
      cosine = turned;
    }
    Derivatives total = {};
    for (int k = 0; k < kLanes; ++k) {
      total = {total.value + value[k], total.first + first[k], total.second + second[k]};
    }
    return total;
  }

  // Halley's method, stopped early because the price is of second order in its error.
  double FindBoundary(double x) {
    for (int iteration = 0; iteration < 8; ++iteration) {
      const auto [value, first, second] = Continuation(x);
      const double price = std::exp(x);
      const double newton = (value - 1 + price) / (first + price);
      const double bend =
          std::clamp(1 - newton * (second + price) / (2 * (first + price)), 0.5, 2.0);
      const double step = std::clamp(newton / bend, -0.05, 0.05);
      x = std::clamp(x - step, low_, 0.0);
      if (std::abs(step) < 1e-3) break;
    }
    return x;
  }

  const int terms_;
  double strike_ = 1;
  double low_ = 0;
  double fundamental_ = 1;
  Harmonics harmonics_{2 * terms_};
  std::vector<double> reciprocals_ = std::vector<double>(2 * terms_);
  std::vector<double> frequencies_ = std::vector<double>(terms_);
  std::vector<double> dampings_ = frequencies_;
  std::vector<double> step_real_ = frequencies_;
  std::vector<double> step_imaginary_ = frequencies_;
  std::vector<double> coefficients_ = frequencies_;
  std::vector<double> real_ = frequencies_;
  std::vector<double> imaginary_ = frequencies_;
  FftwArray<double> samples_{fftw_alloc_real(4 * terms_), fftw_free};
  FftwArray<double> indicator_{fftw_alloc_real(4 * terms_), fftw_free};
  FftwArray<fftw_complex> spectrum_{fftw_alloc_complex(2 * terms_ + 1), fftw_free};
  FftwPlan to_samples_{
      fftw_plan_dft_c2r_1d(4 * terms_, spectrum_.get(), samples_.get(), FFTW_MEASURE),
      fftw_destroy_plan};
  FftwPlan to_spectrum_{fftw_plan_dft_r2c_1d(4 * terms_, samples_.get(), spectrum_.get(),
                                             FFTW_MEASURE | FFTW_DESTROY_INPUT),
                        fftw_destroy_plan};
};

CosPeer::CosPeer(int terms) : series_(std::make_unique<Series>(terms)) {}
CosPeer::~CosPeer() = default;
void CosPeer::Solve(const FlatOption& put, Interval range, const Jumps& jumps) {
  series_->Solve(put, range, jumps);
}
PeerQuote CosPeer::At(double spot) { return series_->At(spot); }

}  // namespace kerneltd
