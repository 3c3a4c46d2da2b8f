#ifndef CORE_MARKOV_CONTROLS_PEAK_H_
#define CORE_MARKOV_CONTROLS_PEAK_H_

#include <array>
#include <cstdint>

namespace kerneltd {

// Closes in on one peak of a function of one number, by Brent's method, with a step to where two
// chords meet in place of the parabola's if the peak is a kink. The caller evaluates the function.
class Peak {
 public:
  struct Sample {
    double at = 0;
    double value = 0;
  };

  // `around` ascends, and its middle is the highest of the middle three. At an end of the function,
  // points repeat. `precision` is the share of the value that may be missed.
  Peak(uint32_t row, const std::array<Sample, 5>& around, double least_step, double precision);

  uint32_t row() const { return row_; }
  Sample best() const { return best_; }

  // Whether it is settled, or cannot pass `rival`.
  bool IsDone(double rival) const;
  // Gives the next point to try, whose value must then be taken.
  double Propose(bool whole);
  void Take(Sample sample);

 private:
  // The bracket to one side of the best point.
  struct Side {
    Sample near;
    Sample far;
    // From the best to the near point, and the slopes down to it and beyond it. The last is
    // infinite if nothing is known.
    double width = 0;
    double slope = 0;
    double outer_slope = 0;
    // How far from the best point the extended chords meet. A concave function is below both.
    double reach = 0;
  };

  void Measure();
  double Gain(int side) const { return sides_[side].reach * sides_[1 - side].slope; }
  bool IsKink() const;
  double ParabolicStep() const;

  uint32_t row_;
  Sample best_;
  // Below and above it.
  std::array<Side, 2> sides_;
  // The next highest points.
  Sample second_;
  Sample third_;
  double least_step_;
  double tolerance_;
  double last_step_;
  double earlier_step_;
  bool tried_ = false;
  bool crept_ = false;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_PEAK_H_
