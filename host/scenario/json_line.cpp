// Parses a line with the JSON parser, which is much faster than the YAML parser.
#include <nlohmann/json.hpp>

#include "host/scenario/tree_builder.hpp"
#include "host/scenario/yaml.hpp"

namespace ring {
namespace {

class JsonEventHandler final : public nlohmann::json::json_sax_t {
 public:
  JsonEventHandler(TreeBuilder& tree, unsigned line) : tree_(tree), line_(line) {}

  bool null() override { return add(Value().with_line(line_)); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return add(text); }
  bool string(string_t& text) override { return add(text); }
  bool key(string_t& text) override { return add(text); }
  bool start_object(std::size_t) override { return open(Value::Kind::map); }
  bool start_array(std::size_t) override { return open(Value::Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool binary(binary_t&) override { return false; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override {
    return false;
  }

 private:
  bool add(const std::string& text) { return add(Value::scalar(text, line_)); }
  bool add(Value value) {
    tree_.add(std::move(value));
    return true;
  }
  bool open(Value::Kind kind) {
    tree_.open(kind, line_);
    return true;
  }
  bool close() {
    tree_.close();
    return true;
  }

  TreeBuilder& tree_;
  unsigned line_;
};

}  // namespace

Value parse_json_line(std::string_view text, const std::string& file, unsigned line) {
  TreeBuilder tree(file);
  JsonEventHandler events(tree, line);
  if (nlohmann::json::sax_parse(text.begin(), text.end(), &events)) return tree.take();
  return parse_yaml(text, file, line);
}

}  // namespace ring
