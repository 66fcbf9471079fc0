// Asserts that nvcc lays a type out as the simulator's compiler did. The host encodes and decodes
// values by the simulator's layout, so a GPU would otherwise use wrong offsets without an error.
//
// Generated code names each part of a type through these templates. A part that cannot be named,
// such as a private member, is void and is not checked.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace ring::layout {

template <std::size_t kIndex, class... Parameters>
std::tuple_element<kIndex, std::tuple<Parameters...>> deduce_parameter(void (*)(Parameters...));

template <std::size_t kIndex, class FunctionPointer>
using Parameter =
    std::remove_reference_t<typename decltype(deduce_parameter<kIndex>(FunctionPointer{}))::type>;

template <class Sequence>
auto deduce_element(Sequence* sequence)
    -> std::common_type<std::remove_reference_t<decltype((*sequence)[0])>*>;
std::common_type<void*> deduce_element(...);

/// Of an array, an std::array or a pointer.
template <class Sequence>
using Element = std::remove_cv_t<std::remove_pointer_t<typename decltype(deduce_element(
    static_cast<Sequence*>(nullptr)))::type>>;

template <class Checked, std::size_t kSize, std::size_t kAlignment>
inline constexpr bool kHasLayout = sizeof(Checked) == kSize && alignof(Checked) == kAlignment;

}  // namespace ring::layout

/// Also defines `Alias` as the type of the field.
#define RINGSIM_ASSERT_FIELD(Alias, Parent, field, offset, size, message)                  \
  template <class RingsimParent, class = void>                                             \
  struct Alias##Traits : std::true_type {                                                  \
    using Field = void;                                                                    \
  };                                                                                       \
  template <class RingsimParent>                                                           \
  struct Alias##Traits<RingsimParent, std::void_t<decltype(sizeof(RingsimParent::field))>> \
      : std::bool_constant<offsetof(RingsimParent, field) == (offset) &&                   \
                           sizeof(RingsimParent::field) == (size)> {                       \
    using Field = decltype(RingsimParent::field);                                          \
  };                                                                                       \
  static_assert(Alias##Traits<Parent>::value, message);                                    \
  using Alias = Alias##Traits<Parent>::Field
