#include "formats/delta/actions.h"

#include <simdjson.h>

#include "core/error.h"
#include "core/text.h"
#include "formats/delta/log_files.h"
#include "formats/delta/references.h"
#include "formats/delta/stats.h"

namespace lochan::formats::delta {
namespace {

using simdjson::dom::element;

// What is wrong with one line.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The fields of an action. One that is null counts as absent.
class Fields {
 public:
  Fields(element value, std::string_view owner) : owner_(owner) {
    if (value.get(object_) != simdjson::SUCCESS)
      throw Malformed(std::format("{} is not an object", owner));
  }

  std::optional<element> Find(std::string_view key) const {
    element value;
    if (object_[key].get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
    return value;
  }

  template <typename T>
  std::optional<T> Optional(std::string_view key) const {
    const auto value = Find(key);
    return value ? std::optional(As<T>(*value, key)) : std::nullopt;
  }

  template <typename T>
  T Required(std::string_view key) const {
    if (const auto value = Optional<T>(key)) return *value;
    throw Malformed(std::format("{} has no {}", owner_, key));
  }

  std::string Text(std::string_view key) const {
    return std::string(Optional<std::string_view>(key).value_or(""));
  }

  int64_t Count(std::string_view key, std::optional<int64_t> otherwise = std::nullopt) const {
    const int64_t count =
        otherwise ? Optional<int64_t>(key).value_or(*otherwise) : Required<int64_t>(key);
    constexpr int64_t kMost = int64_t{1} << 50U;
    if (count < 0 || count > kMost)
      throw Malformed(std::format("the {} of {} is out of range", key, owner_));
    return count;
  }

  std::vector<std::string> Texts(std::string_view key) const {
    std::vector<std::string> texts;
    if (const auto list = Optional<simdjson::dom::array>(key)) {
      for (const element item : *list) texts.emplace_back(As<std::string_view>(item, key));
    }
    return texts;
  }

  std::vector<std::pair<std::string, std::string>> Pairs(std::string_view key) const {
    std::vector<std::pair<std::string, std::string>> pairs;
    if (const auto map = Optional<simdjson::dom::object>(key)) {
      for (const auto [name, value] : *map)
        pairs.emplace_back(name, value.is_null() ? "" : As<std::string_view>(value, key));
    }
    return pairs;
  }

 private:
  template <typename T>
  T As(element value, std::string_view key) const {
    T typed{};
    if (value.get(typed) == simdjson::SUCCESS) return typed;
    throw Malformed(std::format("the {} of {} is of the wrong type", key, owner_));
  }

  simdjson::dom::object object_;
  std::string_view owner_;
};

DeletionVector ReadVectorDescriptor(const Fields& fields, const std::string& location) {
  const auto storage = fields.Required<std::string_view>("storageType");
  const auto text = fields.Required<std::string_view>("pathOrInlineDv");
  DeletionVector vector{.offset = fields.Count("offset", 0),
                        .size_bytes = fields.Count("sizeInBytes"),
                        .cardinality = fields.Count("cardinality")};
  if (storage == "p") {
    vector.path = ResolvePath(text, location);
  } else if (const auto name = storage == "u" ? VectorFileName(text) : std::nullopt) {
    vector.path = location + *name;
  } else if (auto bytes = storage == "i" ? DecodeZ85(text) : std::nullopt) {
    vector.inline_bytes = *std::move(bytes);
  } else {
    throw Malformed("a deletion vector's place cannot be read");
  }
  return vector;
}

LogicalFile ReadFileKey(const Fields& fields, const std::string& location) {
  LogicalFile file{ResolvePath(fields.Required<std::string_view>("path"), location)};
  if (const auto vector = fields.Find("deletionVector"))
    file.deletions = ReadVectorDescriptor({*vector, "a deletion vector"}, location);
  return file;
}

LogicalFile ReadAddedFile(const Fields& fields, const std::string& location, StatsReader& stats) {
  LogicalFile file = ReadFileKey(fields, location);
  file.size_bytes = fields.Count("size");
  file.modified_millis = fields.Optional<int64_t>("modificationTime").value_or(0);
  file.partition_values = fields.Pairs("partitionValues");
  file.stats = fields.Text("stats");
  if (const auto parsed = fields.Find("stats_parsed"); parsed && file.stats.empty())
    file.stats = simdjson::minify(*parsed);
  file.record_count = stats.RecordCount(file.stats);
  if (const auto tags = fields.Find("tags")) file.origin = Fields(*tags, "tags").Text(kOriginTag);
  return file;
}

Metadata ReadMetadata(const Fields& fields) {
  Metadata metadata{.id = fields.Text("id"),
                    .description = fields.Text("description"),
                    .schema = fields.Text("schemaString"),
                    .partition_columns = fields.Texts("partitionColumns")};
  if (const auto format = fields.Find("format"))
    metadata.provider = Fields(*format, "format").Required<std::string_view>("provider");
  for (auto& pair : fields.Pairs("configuration")) metadata.configuration.insert(std::move(pair));
  return metadata;
}

void ReadAction(const Fields& line, const std::string& location, StatsReader& stats,
                Actions& actions) {
  if (const auto value = line.Find("add")) {
    actions.added.push_back(
        std::make_shared<const LogicalFile>(ReadAddedFile({*value, "add"}, location, stats)));
  }
  if (const auto value = line.Find("remove"))
    actions.removed.push_back(ReadFileKey({*value, "remove"}, location));
  if (const auto value = line.Find("metaData"))
    actions.metadata = ReadMetadata({*value, "metaData"});
  if (const auto value = line.Find("protocol")) {
    const Fields fields(*value, "protocol");
    actions.protocol = {fields.Count("minReaderVersion"), fields.Count("minWriterVersion", 0),
                        fields.Texts("readerFeatures"), fields.Texts("writerFeatures")};
  }
  if (const auto value = line.Find("sidecar")) {
    actions.sidecars.push_back(
        ResolvePath(Fields(*value, "sidecar").Required<std::string_view>("path"),
                    location + kLogFolder + "_sidecars/"));
  }
  // A writer may put anything here.
  if (const auto value = line.Find("commitInfo")) {
    std::string_view operation;
    if ((*value)["operation"].get(operation) == simdjson::SUCCESS) actions.operation = operation;
    int64_t millis = 0;
    if ((*value)["inCommitTimestamp"].get(millis) == simdjson::SUCCESS)
      actions.in_commit_millis = millis;
  }
}

}  // namespace

std::string Metadata::Setting(const std::string& key) const {
  const auto found = configuration.find(key);
  return found == configuration.end() ? "" : found->second;
}

Actions ParseActions(std::string lines, const std::string& location, std::string_view name) {
  const size_t size = lines.size();
  lines.append(simdjson::SIMDJSON_PADDING, ' ');
  Actions actions;
  simdjson::dom::parser parser;
  StatsReader stats;
  int64_t number = 0;
  try {
    for (std::string_view rest = WithoutUtf8Mark({lines.data(), size}); !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      ++number;
      if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
      element action;
      if (parser.parse(&line.front(), line.size(), false).get(action) != simdjson::SUCCESS)
        throw Malformed("it is not whole JSON in UTF-8");
      ReadAction({action, "it"}, location, stats, actions);
    }
  } catch (const Malformed& fault) {
    throw Error(ErrorKind::kCorrupt,
                "The log of the Delta table \"{}\" is broken at action {} of {}: {}", location,
                number, name, fault.what());
  }
  return actions;
}

}  // namespace lochan::formats::delta
