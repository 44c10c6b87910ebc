#include "formats/avro/schema.h"

#include <map>

#include "core/error.h"
#include "core/text.h"
#include "formats/json_fields.h"

namespace lochan::formats::avro {
namespace {

using Kind = Node::Kind;

class SchemaParser {
 public:
  explicit SchemaParser(std::deque<Node>& nodes) : nodes_(nodes) {}

  const Node* Parse(const Json& type, const std::string& space) {
    if (type.is_string()) return Named(AsText(type, "type"), space);
    if (type.is_array()) {
      Node node{Kind::kUnion};
      for (const Json& branch : type) {
        node.parts.push_back({Parse(branch, space)});
        if (node.parts.back().type->kind == Kind::kUnion)
          throw Error(ErrorKind::kInvalid, "its schema has a union within a union");
      }
      return Keep(std::move(node));
    }
    const Json& name = RequireKey(type, "type");
    if (name == "array")
      return Keep({Kind::kArray, 0, {{Parse(RequireKey(type, "items"), space)}}});
    if (name == "map") return Keep({Kind::kMap, 0, {{Parse(RequireKey(type, "values"), space)}}});
    const bool is_named = name == "record" || name == "fixed" || name == "enum";
    return is_named ? Define(type, space) : Parse(name, space);
  }

 private:
  static std::string WholeName(const std::string& name, const std::string& space) {
    constexpr size_t kLongestName = 1024;
    if (name.size() + space.size() > kLongestName)
      throw Error(ErrorKind::kInvalid, "its schema has a name of over {} bytes", kLongestName);
    return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
  }

  // A name counts only once its type is complete, so no type can contain itself.
  const Node* Define(const Json& type, const std::string& space) {
    const std::string name =
        WholeName(TextAt(type, "name"), MaybeTextAt(type, "namespace").value_or(space));
    const size_t dot = name.rfind('.');
    Node node{Kind::kInt};
    if (TextAt(type, "type") == "fixed") {
      node = {Kind::kFixed, IntegerAt(type, "size")};
    } else if (TextAt(type, "type") == "record") {
      node.kind = Kind::kRecord;
      const std::string own_space = dot == std::string::npos ? "" : name.substr(0, dot);
      for (const Json& field : ListAt(type, "fields")) {
        node.parts.push_back({Parse(RequireKey(field, "type"), own_space),
                              MaybeIntegerAt(field, "field-id").value_or(-1)});
      }
    }
    return named_[name] = Keep(std::move(node));
  }

  const Node* Named(const std::string& name, const std::string& space) {
    static const std::map<std::string, Node> kPrimitives = {
        {"null", {Kind::kNull}},   {"boolean", {Kind::kBoolean}}, {"int", {Kind::kInt}},
        {"long", {Kind::kLong}},   {"float", {Kind::kFloat}},     {"double", {Kind::kDouble}},
        {"bytes", {Kind::kBytes}}, {"string", {Kind::kBytes}}};
    if (const auto found = kPrimitives.find(name); found != kPrimitives.end())
      return &found->second;
    for (const std::string& spelling : {WholeName(name, space), name}) {
      if (const auto found = named_.find(spelling); found != named_.end()) return found->second;
    }
    throw Error(ErrorKind::kInvalid, "its schema has the unknown or recursive type \"{}\"",
                Excerpt(name, 100));
  }

  const Node* Keep(Node node) {
    for (const Node::Part& part : node.parts)
      node.depth = std::max(node.depth, part.type->depth + 1);
    if (node.depth > WriterSchema::kDeepest) {
      throw Error(ErrorKind::kInvalid, "its schema is nested more than {} deep",
                  WriterSchema::kDeepest);
    }
    return &nodes_.emplace_back(std::move(node));
  }

  std::deque<Node>& nodes_;
  std::map<std::string, const Node*> named_;
};

}  // namespace

WriterSchema::WriterSchema(std::string_view json)
    : root_(SchemaParser(nodes_).Parse(ParseJson(json), "")) {}

}  // namespace lochan::formats::avro
