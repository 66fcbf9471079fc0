// cuda::std::tuple, which stores its elements in declaration order. std::tuple reverses them.
#pragma once

#include <tuple>

#include <ringsim/dialect/libcudacxx.hpp>

namespace cuda::std {
template <class... Ts>
class tuple;
}

template <class... Ts>
struct std::tuple_size<cuda::std::tuple<Ts...>> : std::tuple_size<std::tuple<Ts...>> {};
template <std::size_t kIndex, class... Ts>
struct std::tuple_element<kIndex, cuda::std::tuple<Ts...>>
    : std::tuple_element<kIndex, std::tuple<Ts...>> {};

namespace ring::dialect {

template <std::size_t kIndex, class T>
struct TupleLeaf {
  T value{};
};
template <std::size_t kIndex, class T>
  requires std::is_empty_v<T>
struct TupleLeaf<kIndex, T> {
  [[no_unique_address]] T value{};
};

template <class Indices, class... Ts>
struct TupleStorage;
template <std::size_t... kIndex, class... Ts>
struct TupleStorage<std::index_sequence<kIndex...>, Ts...> : TupleLeaf<kIndex, Ts>... {
  TupleStorage() = default;
  template <class... Us>
  constexpr TupleStorage(std::in_place_t, Us&&... values)
      : TupleLeaf<kIndex, Ts>{static_cast<Ts>(std::forward<Us>(values))}... {}
};

template <class T>
inline constexpr bool kIsCudaTuple = false;
template <class... Ts>
inline constexpr bool kIsCudaTuple<cuda::std::tuple<Ts...>> = true;
template <class T>
concept CudaTuple = kIsCudaTuple<std::remove_cvref_t<T>>;

template <class T, std::size_t kSize>
concept TupleOfSize = std::tuple_size<std::remove_cvref_t<T>>::value == kSize;

/// Accepts a cuda::std::tuple, and every type for which std::get does.
template <std::size_t kIndex, class Tuple>
RINGSIM_INLINE constexpr decltype(auto) get_element(Tuple&& source) {
  if constexpr (CudaTuple<Tuple>) {
    using Element = std::tuple_element_t<kIndex, std::remove_reference_t<Tuple>>;
    using Result = std::conditional_t<std::is_lvalue_reference_v<Tuple>, Element&, Element&&>;
    using Leaf = TupleLeaf<kIndex, std::tuple_element_t<kIndex, std::remove_cvref_t<Tuple>>>;
    return static_cast<Result>(source.Leaf::value);
  } else {
    using std::get;
    return get<kIndex>(std::forward<Tuple>(source));
  }
}

template <class T, class Source>
constexpr decltype(auto) get_element_of_type(Source&& source) {
  if constexpr (CudaTuple<Source>) {
    constexpr std::size_t kIndex = []<std::size_t kFound>(const TupleLeaf<kFound, T>*) {
      return kFound;
    }(static_cast<std::remove_cvref_t<Source>*>(nullptr));
    return get_element<kIndex>(std::forward<Source>(source));
  } else {
    using std::get;
    return get<T>(std::forward<Source>(source));
  }
}

template <class Function, class Tuple>
constexpr decltype(auto) apply_elements(Function&& function, Tuple&& source) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) -> decltype(auto) {
    return std::forward<Function>(function)(get_element<kIndex>(std::forward<Tuple>(source))...);
  }(std::make_index_sequence<std::tuple_size_v<std::remove_cvref_t<Tuple>>>{});
}

/// A std::tuple of references to the elements of `source`.
template <class Tuple>
constexpr auto refer_to_elements(Tuple&& source) {
  return apply_elements(
      []<class... Us>(Us&&... values) { return std::tuple<Us&&...>(std::forward<Us>(values)...); },
      std::forward<Tuple>(source));
}

template <class... Ts>
cuda::std::tuple<Ts...> to_cuda_tuple(std::tuple<Ts...>);
template <class... Ts>
std::tuple<Ts...> to_host_tuple(const cuda::std::tuple<Ts...>&);
template <class Tuple>
Tuple to_host_tuple(const Tuple&);

}  // namespace ring::dialect

namespace cuda::std {

template <class... Ts>
class tuple : public ring::dialect::TupleStorage<index_sequence_for<Ts...>, Ts...> {
  using Storage = ring::dialect::TupleStorage<index_sequence_for<Ts...>, Ts...>;
  static constexpr bool kHasReference = (is_reference_v<Ts> || ...);

 public:
  tuple() = default;
  tuple(const tuple&) = default;
  tuple(tuple&&) = default;
  constexpr tuple(const Ts&... values)
    requires(sizeof...(Ts) > 0)
      : Storage(in_place, values...) {}
  template <class... Us>
    requires(sizeof...(Us) == sizeof...(Ts) && (is_constructible_v<Ts, Us> && ...))
  constexpr tuple(Us&&... values) : Storage(in_place, ::std::forward<Us>(values)...) {}
  template <ring::dialect::TupleOfSize<sizeof...(Ts)> Other>
    requires(!is_same_v<remove_cvref_t<Other>, tuple> &&
             !(sizeof...(Ts) == 1 && (is_constructible_v<Ts, Other> && ...)))
  constexpr tuple(Other&& other)
      : tuple(::std::forward<Other>(other), index_sequence_for<Ts...>{}, in_place) {}

  tuple& operator=(const tuple&)
    requires(!kHasReference)
  = default;
  tuple& operator=(tuple&&)
    requires(!kHasReference)
  = default;
  template <ring::dialect::TupleOfSize<sizeof...(Ts)> Other>
    requires(kHasReference || !is_same_v<remove_cvref_t<Other>, tuple>)
  constexpr tuple& operator=(Other&& other) {
    ring::dialect::refer_to_elements(*this) =
        ring::dialect::refer_to_elements(::std::forward<Other>(other));
    return *this;
  }
  constexpr tuple& operator=(const tuple& other)
    requires kHasReference
  {
    return operator= <const tuple&>(other);
  }

  constexpr void swap(tuple& other) {
    auto others = ring::dialect::refer_to_elements(other);
    ring::dialect::refer_to_elements(*this).swap(others);
  }

  template <class... Us>
  constexpr bool operator==(const tuple<Us...>& other) const {
    return ring::dialect::refer_to_elements(*this) == ring::dialect::refer_to_elements(other);
  }
  template <class... Us>
  constexpr auto operator<=>(const tuple<Us...>& other) const {
    return ring::dialect::refer_to_elements(*this) <=> ring::dialect::refer_to_elements(other);
  }

 private:
  template <class Other, size_t... kIndex>
  constexpr tuple(Other&& other, index_sequence<kIndex...>, in_place_t)
      : Storage(in_place, ring::dialect::get_element<kIndex>(::std::forward<Other>(other))...) {}
};

template <class... Ts>
tuple(Ts...) -> tuple<Ts...>;

template <size_t kIndex, class Source>
RINGSIM_INLINE constexpr decltype(auto) get(Source&& source) {
  return ring::dialect::get_element<kIndex>(::std::forward<Source>(source));
}
template <class T, class Source>
constexpr decltype(auto) get(Source&& source) {
  return ring::dialect::get_element_of_type<T>(::std::forward<Source>(source));
}

template <class... Ts>
constexpr tuple<unwrap_ref_decay_t<Ts>...> make_tuple(Ts&&... values) {
  return {::std::forward<Ts>(values)...};
}
template <class... Ts>
constexpr tuple<Ts&...> tie(Ts&... values) {
  return {values...};
}
template <class... Ts>
constexpr tuple<Ts&&...> forward_as_tuple(Ts&&... values) {
  return {::std::forward<Ts>(values)...};
}
template <class Function, class Tuple>
constexpr decltype(auto) apply(Function&& function, Tuple&& source) {
  return ring::dialect::apply_elements(::std::forward<Function>(function),
                                       ::std::forward<Tuple>(source));
}
template <class T, class Tuple>
constexpr T make_from_tuple(Tuple&& source) {
  return ::std::make_from_tuple<T>(ring::dialect::refer_to_elements(::std::forward<Tuple>(source)));
}
template <class... Tuples>
constexpr auto tuple_cat(Tuples&&... sources) {
  using Result = decltype(ring::dialect::to_cuda_tuple(
      ::std::tuple_cat(ring::dialect::to_host_tuple(sources)...)));
  return ::std::make_from_tuple<Result>(
      ::std::tuple_cat(ring::dialect::refer_to_elements(::std::forward<Tuples>(sources))...));
}

}  // namespace cuda::std
