/* Arrays nested in containers and in a program's own structs. */
#pragma once

#include <af/defines.h>

#ifdef __cplusplus
#include <af/array.h>

#include <array>
#include <map>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

// Lists the arrays of some nests, in order. A nest is an af::array, a std::vector, std::array,
// std::map, std::pair or std::tuple of nests, or a struct that names its own:
// `void fields(kiln::leaves& list) { list(weights, bias); }`. Its other members are only copied.
class leaves {
 public:
  // Adds the arrays of these nests to the list.
  template <class... Nests>
  void operator()(Nests&... nests) {
    const int in_order[] = {0, (add(nests), 0)...};
    static_cast<void>(in_order);
  }

  std::vector<af::array*> arrays;

 private:
  void add(af::array& leaf) { arrays.push_back(&leaf); }
  template <class Item, class Allocator>
  void add(std::vector<Item, Allocator>& items) {
    for (Item& item : items) add(item);
  }
  template <class Item, size_t count>
  void add(std::array<Item, count>& items) {
    for (Item& item : items) add(item);
  }
  template <class Key, class Item, class Order, class Allocator>
  void add(std::map<Key, Item, Order, Allocator>& items) {
    for (auto& item : items) add(item.second);
  }
  template <class First, class Second>
  void add(std::pair<First, Second>& items) {
    (*this)(items.first, items.second);
  }
  template <class... Items>
  void add(std::tuple<Items...>& items) {
    add_first(items, std::integral_constant<size_t, sizeof...(Items)>());
  }
  template <class Struct>
  auto add(Struct& own) -> decltype(own.fields(std::declval<leaves&>()), void()) {
    own.fields(*this);
  }

  template <class Tuple>
  void add_first(Tuple& /*items*/, std::integral_constant<size_t, 0> /*none*/) {}
  template <class Tuple, size_t count>
  void add_first(Tuple& items, std::integral_constant<size_t, count> /*some*/) {
    add_first(items, std::integral_constant<size_t, count - 1>());
    add(std::get<count - 1>(items));
  }
};

// Pointers to the arrays of some nests, in order, as for updating parameters from their gradients.
template <class... Nests>
std::vector<af::array*> leaves_of(Nests&... nests) {
  leaves list;
  list(nests...);
  return list.arrays;
}

namespace detail {

// A slice is taken as the array that it shows.
template <class Value>
using nest_for = typename std::conditional<std::is_convertible<const Value&, af::array>::value,
                                           af::array, typename std::decay<Value>::type>::type;

template <class... Nests>
std::vector<af::array> flattened(Nests... nests) {
  std::vector<af::array> arrays;
  for (const af::array* leaf : leaves_of(nests...)) arrays.push_back(*leaf);
  return arrays;
}

}  // namespace detail

// As af::eval, for all the arrays of some nests.
template <class... Nests>
void eval(const Nests&... nests) {
  std::vector<af::array> arrays = detail::flattened<detail::nest_for<Nests>...>(nests...);
  std::vector<af::array*> pointers = leaves_of(arrays);
  if (!pointers.empty()) af::eval(static_cast<int>(pointers.size()), pointers.data());
}

}  // namespace kiln
#endif
