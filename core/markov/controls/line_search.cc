#include "core/markov/controls/line_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/markov/controls/peak.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

using Sample = Peak::Sample;

// Points in one call of the function. Their columns stay in the first-level cache.
constexpr size_t kBatchPoints = 1024;
// As shares of the interval: how far the scan looks to either side of a jump, and the least step.
constexpr double kBeside = 1e-10;
constexpr double kLeastStep = 1e-11;

class Searcher {
 public:
  Searcher(const LineSearch& search, LineFunction function, const Columns& lines,
           MarkFinder find_marks)
      : search_(search),
        function_(function),
        find_marks_(find_marks),
        lines_(lines),
        maxima_{{lines[0].begin(), lines[0].end()}, std::vector(lines.rows(), -kInfinity)} {
    peaks_.reserve(lines.rows());
  }

  LineMaxima Run() {
    for (uint32_t row = 0; row < lines_.rows(); ++row) {
      AddScan(row);
      if (points_.size() < kBatchPoints && row + 1 < lines_.rows()) continue;
      Evaluate();
      for (size_t first = 0, last = 0; first < rows_.size(); first = last) {
        last = std::upper_bound(rows_.begin() + first, rows_.end(), rows_[first]) - rows_.begin();
        FindPeaks(rows_[first], std::span(points_).subspan(first, last - first), &values_[first]);
      }
      rows_.clear();
      points_.clear();
    }
    Climb();
    return std::move(maxima_);
  }

 private:
  void Evaluate() {
    values_.resize(points_.size());
    for (size_t first = 0; first < points_.size(); first += 2 * kBatchPoints) {
      const size_t count = std::min(2 * kBatchPoints, points_.size() - first);
      function_({&rows_[first], count}, {&points_[first], count}, {&values_[first], count});
    }
  }

  // The distance within which two points of a scan are not neighbours on one smooth piece.
  double Beside(uint32_t row) const {
    const double low = lines_[0][row];
    const double high = lines_[1][row];
    return std::max(kBeside * (high - low), 1e-14 * std::max(std::abs(low), std::abs(high)));
  }

  void AddScan(uint32_t row) {
    const Interval line{lines_[0][row], lines_[1][row]};
    if (line.width() < 0) return;
    if (!std::isfinite(line.width())) {
      maxima_.points[row] = maxima_.values[row] = line.width() - line.width();
      return;
    }
    const bool listed = line.width() == 0 || (search_.whole && line.width() < search_.most_listed);
    const int cells = listed          ? static_cast<int>(line.width())
                      : search_.whole ? search_.most_listed / 2
                                      : search_.cells;
    const auto first = std::ssize(points_);
    const double width = line.width() / cells;
    for (int cell = 0; cell < cells; ++cell) {
      points_.push_back(line.low + (search_.whole ? std::floor(cell * width) : cell * width));
    }
    points_.push_back(line.high);
    if (!listed) AddMarks(row, line, first);
    rows_.resize(points_.size(), row);
  }

  // The line's points so far are those from `first` on.
  void AddMarks(uint32_t row, Interval line, ptrdiff_t first) {
    marks_.clear();
    for (size_t column = 2; column < lines_.count(); ++column)
      marks_.push_back(lines_[column][row]);
    find_marks_(row, marks_);
    for (double mark : marks_) {
      if (search_.whole) mark = std::round(mark);
      const double gap = search_.whole ? 1 : Beside(row);
      for (double point : {mark - gap, mark, mark + gap}) {
        if (!line.Contains(point)) continue;
        const auto place = std::lower_bound(points_.begin() + first, points_.end(), point);
        if (*place != point) points_.insert(place, point);
      }
    }
  }

  void FindPeaks(uint32_t row, std::span<const double> points, double* values) {
    const double beside = search_.whole ? 0 : 1.5 * Beside(row);
    const auto before = [&](size_t i) {
      return i > 0 && points[i] - points[i - 1] > beside ? i - 1 : i;
    };
    const auto after = [&](size_t i) {
      return i + 1 < points.size() && points[i + 1] - points[i] > beside ? i + 1 : i;
    };
    for (size_t i = 0; i < points.size(); ++i) {
      if (!std::isnan(values[i])) continue;
      if (search_.whole || (before(i) < i && after(i) > i)) {
        maxima_.points[row] = points[i];
        maxima_.values[row] = values[i];
        return;
      }
      values[i] = -kInfinity;
    }
    const size_t highest = std::max_element(values, values + points.size()) - values;
    Offer(row, {points[highest], values[highest]});
    const double least_step = search_.whole ? 1 : beside * (kLeastStep / kBeside);
    for (size_t i = 0; i < points.size(); ++i) {
      const size_t low = before(i);
      const size_t high = after(i);
      if (!(values[i] > (low < i ? values[low] : -kInfinity)) || values[i] < values[high]) continue;
      const auto at = [&](size_t index) { return Sample{points[index], values[index]}; };
      const Peak peak(row, {at(before(low)), at(low), at(i), at(high), at(after(high))}, least_step,
                      search_.precision);
      if (!peak.IsDone(maxima_.values[row])) peaks_.push_back(peak);
    }
  }

  void Offer(uint32_t row, Sample sample) {
    if (!(sample.value > maxima_.values[row])) return;
    maxima_.points[row] = sample.at;
    maxima_.values[row] = sample.value;
  }

  void Climb() {
    std::vector<Peak*> open;
    for (Peak& peak : peaks_) open.push_back(&peak);
    while (!open.empty()) {
      rows_.resize(open.size());
      points_.resize(open.size());
      for (size_t i = 0; i < open.size(); ++i) {
        rows_[i] = open[i]->row();
        points_[i] = open[i]->Propose(search_.whole);
      }
      Evaluate();
      for (size_t i = 0; i < open.size(); ++i) {
        open[i]->Take({points_[i], values_[i]});
        Offer(rows_[i], open[i]->best());
      }
      std::erase_if(open,
                    [&](const Peak* peak) { return peak->IsDone(maxima_.values[peak->row()]); });
    }
  }

  const LineSearch& search_;
  const LineFunction function_;
  const MarkFinder find_marks_;
  const Columns& lines_;
  LineMaxima maxima_;
  std::vector<Peak> peaks_;
  std::vector<double> marks_;
  // The points of the next call of the function.
  std::vector<uint32_t> rows_;
  std::vector<double> points_;
  std::vector<double> values_;
};

}  // namespace

LineMaxima LineSearch::Maximise(LineFunction function, const Columns& lines,
                                MarkFinder find_marks) const {
  return Searcher(*this, function, lines, find_marks).Run();
}

}  // namespace kerneltd
