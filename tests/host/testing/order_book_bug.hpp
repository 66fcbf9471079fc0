// The order book with a bug that needs three messages: an order rests, is partly filled, and is
// then cancelled as if it had not been.
#pragma once

#include <filesystem>
#include <string>

#include "tests/support/support.hpp"

namespace ring::test {

inline std::filesystem::path write_faulty_order_book(const TemporaryDirectory& directory) {
  std::string text = read_file("scenarios/order_book.hpp").value();
  const std::string correct_text = "withdrawn = slot.open();";
  text.replace(text.find(correct_text), correct_text.size(), "withdrawn = slot.order.quantity;");
  return directory.write("order_book.hpp", text);
}

}  // namespace ring::test
