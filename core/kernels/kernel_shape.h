#ifndef CORE_KERNELS_KERNEL_SHAPE_H_
#define CORE_KERNELS_KERNEL_SHAPE_H_

namespace kerneltd {

// A kernel's value at distance r from its centre, for bandwidth h.
enum class KernelShape {
  kGaussian,      // exp(-r^2 / (2 h^2))
  kLaplace,       // exp(-r / h)
  kMultiquadric,  // sqrt(h^2 + r^2)
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_KERNEL_SHAPE_H_
