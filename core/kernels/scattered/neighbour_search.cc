#include "core/kernels/scattered/neighbour_search.h"

#include <algorithm>
#include <cmath>
#include <nanoflann.hpp>
#include <numeric>
#include <optional>

#include "core/linalg/column_math.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// Each makes for a poll every few milliseconds at most.
constexpr size_t kCountedCentreStride = 1024;
constexpr uint32_t kCountedReadsPerPoll = 256;
// No more than the rows that an evaluator searches for at once.
constexpr size_t kSearchesPerPoll = 128;

// The centres, row after row, under the names that nanoflann calls.
struct Cloud {
  size_t kdtree_get_point_count() const { return rows.size() / dimensions; }
  double kdtree_get_pt(size_t centre, size_t axis) const {
    return rows[centre * dimensions + axis];
  }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds&) const {
    return false;
  }

  size_t dimensions;
  std::vector<double> rows;
};

// The tree reads this only while it is built, since distances read the plain Cloud.
struct PollingCloud : Cloud {
  double kdtree_get_pt(size_t centre, size_t axis) const {
    // Counting only some centres' reads keeps the count out of the build's inner loops.
    if (centre % kCountedCentreStride == 0) [[unlikely]] {
      escape->Poll(kCountedReadsPerPoll);
    }
    return Cloud::kdtree_get_pt(centre, axis);
  }

  Escape* escape = nullptr;
};

Cloud MakeCloud(std::span<const double> coordinates, size_t count) {
  Cloud cloud{coordinates.size() / count, std::vector<double>(coordinates.size())};
  for (size_t axis = 0; axis < cloud.dimensions; ++axis) {
    for (size_t centre = 0; centre < count; ++centre) {
      cloud.rows[centre * cloud.dimensions + axis] = coordinates[axis * count + centre];
    }
  }
  return cloud;
}

double LogKernel(KernelShape shape, double squared_distance, double bandwidth) {
  if (shape == KernelShape::kGaussian) return -0.5 * squared_distance / (bandwidth * bandwidth);
  return -std::sqrt(squared_distance) / bandwidth;
}

}  // namespace

class NeighbourSearch::Tree {
 public:
  explicit Tree(Cloud cloud) : cloud_{std::move(cloud)} {
    const auto build = [&](Escape& escape) {
      cloud_.escape = &escape;
      index_.emplace(static_cast<int>(cloud_.dimensions), cloud_);
    };
    // An interrupted build leaves a tree of the first centre alone.
    while (!Escape::Run(build)) cloud_.rows.resize(cloud_.dimensions);
    cloud_.escape = nullptr;
  }

  size_t size() const { return cloud_.kdtree_get_point_count(); }

  void Find(const double* point, size_t count, uint32_t* indices, double* squares) const {
    index_->knnSearch(point, count, indices, squares);
  }

 private:
  using Distance = nanoflann::L2_Simple_Adaptor<double, Cloud>;

  PollingCloud cloud_;
  std::optional<nanoflann::KDTreeSingleIndexAdaptor<Distance, PollingCloud>> index_;
};

NeighbourSearch::NeighbourSearch(std::span<const double> coordinates, size_t count)
    : tree_(std::make_unique<Tree>(MakeCloud(coordinates, count))) {}

NeighbourSearch::~NeighbourSearch() = default;

void NeighbourSearch::Find(const Columns& points, size_t wanted, Neighbours& found) const {
  const size_t count = found.per_point = std::min(wanted, tree_->size());
  // A point so far away that its distances overflow finds nothing, and keeps these.
  found.indices.assign(points.rows() * count, 0);
  found.squared_distances.assign(points.rows() * count, 0);
  std::vector<double> point(points.count());
  for (size_t row = 0; row < points.rows(); ++row) {
    if ((row + 1) % kSearchesPerPoll == 0 && Interrupted()) return;
    for (size_t axis = 0; axis < point.size(); ++axis) point[axis] = points[axis][row];
    tree_->Find(point.data(), count, &found.indices[row * count],
                &found.squared_distances[row * count]);
  }
}

void AveragingWeights(KernelShape shape, std::span<const double> bandwidths,
                      const Neighbours& found, std::vector<double>& weights) {
  weights.resize(found.indices.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] = LogKernel(shape, found.squared_distances[i], bandwidths[found.indices[i]]);
  }
  // Dividing by the largest kernel first keeps a distant point's from all underflowing.
  for (size_t first = 0; first < weights.size(); first += found.per_point) {
    const std::span logs(&weights[first], found.per_point);
    const double largest = std::ranges::max(logs);
    for (double& log : logs) log -= largest;
  }
  ExpEach(weights, weights);
  for (size_t first = 0; first < weights.size(); first += found.per_point) {
    const std::span kernels(&weights[first], found.per_point);
    const double scale = 1 / std::reduce(kernels.begin(), kernels.end());
    for (double& kernel : kernels) kernel *= scale;
  }
}

}  // namespace kerneltd
