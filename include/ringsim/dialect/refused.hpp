// Built-in parts of CUDA that the simulator does not model. Using one is a compile error that names
// it, at the user's line.
#pragma once

#include <ringsim/dialect/qualifiers.hpp>

#define RINGSIM_REFUSE(what, name)             \
  template <class T = int, class... Arguments> \
  RINGSIM_REFUSED(what)                        \
  T name(Arguments...);

// The handles are integers, which host code may store.
using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;

// clang-format off
#define RINGSIM_REFUSE_SHAPE(shape)                                                             \
  RINGSIM_REFUSE("textures", tex##shape) RINGSIM_REFUSE("textures", tex##shape##Lod)            \
  RINGSIM_REFUSE("textures", tex##shape##Grad)                                                  \
  RINGSIM_REFUSE("surfaces", surf##shape##read) RINGSIM_REFUSE("surfaces", surf##shape##write)
RINGSIM_REFUSE_SHAPE(1D) RINGSIM_REFUSE_SHAPE(1DLayered)
RINGSIM_REFUSE_SHAPE(2D) RINGSIM_REFUSE_SHAPE(2DLayered)
RINGSIM_REFUSE_SHAPE(3D) RINGSIM_REFUSE_SHAPE(Cubemap) RINGSIM_REFUSE_SHAPE(CubemapLayered)
RINGSIM_REFUSE("textures", tex1Dfetch)
RINGSIM_REFUSE("textures", tex2Dgather)

#define RINGSIM_REFUSE_UNMASKED(name) \
  RINGSIM_REFUSE("warp functions without a mask, which sm_70 dropped: use " #name "_sync", name)
RINGSIM_REFUSE_UNMASKED(__shfl) RINGSIM_REFUSE_UNMASKED(__shfl_up)
RINGSIM_REFUSE_UNMASKED(__shfl_down) RINGSIM_REFUSE_UNMASKED(__shfl_xor)
RINGSIM_REFUSE_UNMASKED(__ballot) RINGSIM_REFUSE_UNMASKED(__all) RINGSIM_REFUSE_UNMASKED(__any)

RINGSIM_REFUSE("named barriers", __barrier_sync)
RINGSIM_REFUSE("named barriers", __barrier_sync_count)
RINGSIM_REFUSE("a separate address space for kernel parameters", __isGridConstant)
RINGSIM_REFUSE("the raw addresses that inline PTX takes", __cvta_generic_to_shared)
RINGSIM_REFUSE("the raw addresses that inline PTX takes", __cvta_generic_to_global)
RINGSIM_REFUSE("thread block clusters", __threadfence_cluster)

namespace ring::dialect {
RINGSIM_REFUSED("thread block clusters") constexpr unsigned cluster_dims() { return 16; }
}  // namespace ring::dialect
#define __cluster_dims__(...) __align__(::ring::dialect::cluster_dims())
// clang-format on

#undef RINGSIM_REFUSE_UNMASKED
#undef RINGSIM_REFUSE_SHAPE
