// NumPy's array file, versions 1 to 3, with a numeric dtype.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ringsim/host/type.hpp>

#include "host/scenario/number.hpp"

namespace ring {

struct NpyArray {
  TypeRef type;
  bool big_endian = false;
  std::size_t count = 0;                   // over all dimensions
  std::vector<std::size_t> fortran_shape;  // empty if the data is in C order
  std::string_view data;                   // within the file's contents

  /// `index` is in C order, whatever the order of the data.
  Number at(std::size_t index) const;
};

/// Throws Error, without a location, if `contents` is corrupt, truncated or of an unsupported
/// dtype. NumPy saves bfloat16 as the opaque dtype V2, which is accepted if `target` is bfloat16.
NpyArray parse_npy(std::string_view contents, const Type& target);

}  // namespace ring
