#ifndef CORE_KERNELS_SPECTRAL_JACOBI_BASIS_H_
#define CORE_KERNELS_SPECTRAL_JACOBI_BASIS_H_

#include <cstddef>
#include <span>
#include <vector>

namespace kerneltd {

// The Lagrange polynomials on the Gauss-Jacobi nodes of the weight s^a (1 - s)^b, for s in (0, 1).
class JacobiBasis {
 public:
  // Both exponents are above -1.
  JacobiBasis(size_t count, double low_exponent, double high_exponent);

  // Ascending.
  std::span<const double> nodes() const { return nodes_; }
  // Up to a common factor.
  double QuadratureWeight(size_t node) const;
  // By rows: the slope of polynomial k at node i is at i * count + k.
  std::vector<double> Slopes() const;
  // Writes the value of each polynomial at `place`.
  void Evaluate(double place, std::span<double> values) const;

 private:
  std::vector<double> nodes_;
  std::vector<double> barycentric_weights_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_JACOBI_BASIS_H_
