#include "formats/delta/commit_text.h"

#include <nlohmann/json.hpp>

namespace lochan::formats::delta {

Protocol ProtocolFor(const Columns& columns) {
  bool has_local_times = false;
  ForEachField(columns, [&](const Column& field, const Column*) {
    has_local_times |= field.type.id == TypeId::kTimestamp;
  });
  return has_local_times ? Protocol{3, 7, {"timestampNtz"}, {"timestampNtz"}} : Protocol();
}

std::string CommitText(const Actions& actions, const std::string& location, Instant now) {
  using Object = nlohmann::json::object_t;
  const int64_t millis =
      std::chrono::floor<std::chrono::milliseconds>(now).time_since_epoch().count();
  std::string text;
  const auto add = [&](const char* kind, const Object& fields) {
    using Json = nlohmann::json;
    text +=
        Json(Object{{kind, fields}}).dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  };
  add("commitInfo", {{"timestamp", millis},
                     {"operation", actions.operation},
                     {"operationParameters", Object()},
                     {"engineInfo", "Lochan"}});
  if (const auto& protocol = actions.protocol) {
    Object fields = {{"minReaderVersion", protocol->reader_version},
                     {"minWriterVersion", protocol->writer_version}};
    if (!protocol->reader_features.empty()) fields["readerFeatures"] = protocol->reader_features;
    if (!protocol->writer_features.empty()) fields["writerFeatures"] = protocol->writer_features;
    add("protocol", fields);
  }
  if (const auto& metadata = actions.metadata) {
    Object fields = {{"id", metadata->id},
                     {"format", Object{{"provider", metadata->provider}, {"options", Object()}}},
                     {"schemaString", metadata->schema},
                     {"partitionColumns", metadata->partition_columns},
                     {"configuration", metadata->configuration},
                     {"createdTime", millis}};
    if (!metadata->description.empty()) fields["description"] = metadata->description;
    add("metaData", fields);
  }
  for (const LogicalFile& file : actions.removed) {
    add("remove", {{"path", file.path.substr(location.size())},
                   {"deletionTimestamp", millis},
                   {"dataChange", true},
                   {"extendedFileMetadata", true},
                   {"partitionValues", Object()},
                   {"size", file.size_bytes}});
  }
  for (const auto& file : actions.added) {
    add("add", {{"path", file->path.substr(location.size())},
                {"partitionValues", Object()},
                {"size", file->size_bytes},
                {"modificationTime", millis},
                {"dataChange", true},
                {"stats", file->stats},
                {"tags", Object{{kOriginTag, file->origin}}}});
  }
  return text;
}

}  // namespace lochan::formats::delta
