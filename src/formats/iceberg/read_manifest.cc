#include "core/error.h"
#include "core/text.h"
#include "formats/iceberg/manifest.h"

// Fields are known by the ids that the specification gives them.
namespace lochan::formats::iceberg {
namespace {

using avro::Decoder;
using avro::Node;

int64_t RequireWithin(std::optional<int64_t> number, int64_t most, const char* what) {
  if (!number || *number < 0 || *number > most)
    throw Error(ErrorKind::kInvalid, "an entry's {} is missing or out of range", what);
  return *number;
}

// So that a table's sum of them cannot overflow.
constexpr int64_t kMostInEntry = int64_t{1} << 40U;

void ReadMetrics(Decoder& in, const Node& map, Metrics::Kind kind, Metrics& metrics) {
  const bool is_bound = kind == Metrics::Kind::kLower || kind == Metrics::Kind::kUpper;
  in.Array(map, [&](const Node& pair) {
    FieldId field{-1};
    int place = 0;
    in.Record(pair, [&](int64_t /*id*/, const Node& type) {
      if (place++ == 0) {
        field.value = in.Integer(type).value_or(-1);
      } else if (!is_bound) {
        metrics.AddCount(kind, field, in.Integer(type).value_or(-1));
      } else if (const auto bytes = in.Bytes(type)) {
        metrics.AddBytes(kind, field, *bytes);
      }
    });
  });
}

void ReadContentFile(Decoder& in, const Node& record, ManifestEntry& entry) {
  std::optional<int64_t> rows;
  std::optional<int64_t> size;
  in.Record(record, [&](int64_t id, const Node& type) {
    if (id == 134) {
      entry.content = static_cast<ManifestEntry::Content>(
          RequireWithin(in.Integer(type).value_or(0), 2, "content"));
    } else if (id == 100) {
      entry.path = in.Bytes(type).value_or("");
    } else if (id == 101) {
      entry.format = in.Bytes(type).value_or("");
    } else if (id == 102) {
      in.Record(type, [&](int64_t field, const Node& value) {
        constexpr size_t kMostPartitionFields = 256;
        if (entry.partition.size() == kMostPartitionFields)
          throw Error(ErrorKind::kInvalid, "it has over {} partition fields", kMostPartitionFields);
        entry.partition.emplace_back(field, in.Primitive(value));
      });
    } else if (id == 103) {
      rows = in.Integer(type);
    } else if (id == 104) {
      size = in.Integer(type);
    } else if (id == 110 || id == 137 || id == 125 || id == 128) {
      ReadMetrics(in, type, static_cast<Metrics::Kind>(id), entry.metrics);
    } else if (id == 143) {
      entry.only_data_file = in.Bytes(type).value_or("");
    } else if (id == 131) {
      if (in.Bytes(type)) throw Error(ErrorKind::kUnsupported, "it names an encrypted file");
    } else {
      in.Skip(type);
    }
  });
  entry.rows = RequireWithin(rows, kMostInEntry, "record_count");
  entry.size_bytes = RequireWithin(size, kMostInEntry, "file_size_in_bytes");
  const auto lower = entry.metrics.Bytes(Metrics::Kind::kLower, kDeletePathField);
  if (entry.only_data_file.empty() && lower &&
      lower == entry.metrics.Bytes(Metrics::Kind::kUpper, kDeletePathField))
    entry.only_data_file = *lower;
}

void RequirePath(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos)
    throw Error(ErrorKind::kInvalid, "an entry has no path");
}

int64_t* NumberOf(ManifestFile& file, int64_t id) {
  switch (id) {
    case 502:
      return &file.spec_id;
    case 503:
      return &file.snapshot_id;
    case 504:
      return &file.added.files;
    case 505:
      return &file.existing.files;
    case 515:
      return &file.sequence;
    default:
      return nullptr;
  }
}

}  // namespace

std::vector<ManifestFile> ReadManifestList(std::string_view bytes, const avro::Limits& limits) {
  std::vector<ManifestFile> files;
  avro::ContainerReader(bytes, limits).ForEachRecord([&](Decoder& in, const Node& record) {
    ManifestFile& file = files.emplace_back();
    in.Record(record, [&](int64_t id, const Node& type) {
      if (id == 500) {
        file.path = in.Bytes(type).value_or("");
      } else if (id == 501) {
        file.size_bytes = in.Integer(type);
      } else if (id == 517) {
        file.has_deletes = in.Integer(type).value_or(0) != 0;
      } else if (int64_t* number = NumberOf(file, id)) {
        *number = in.Integer(type).value_or(0);
      } else {
        in.Skip(type);
      }
    });
    RequirePath(file.path);
    RequireWithin(file.size_bytes, kMostInEntry, "manifest_length");
    for (const int64_t count : {file.added.files, file.existing.files})
      RequireWithin(count, INT32_MAX, "count of files");
  });
  return files;
}

Manifest ReadManifest(std::string_view bytes, const ManifestFile& listed,
                      const avro::Limits& limits) {
  avro::ContainerReader reader(bytes, limits);
  // A file that is cut between two blocks would pass for a whole one.
  if (listed.size_bytes && listed.size_bytes != std::ssize(bytes)) {
    throw Error(ErrorKind::kInvalid, "it has {} bytes, and its list says {}", bytes.size(),
                *listed.size_bytes);
  }
  Manifest manifest{reader.header()};
  const int64_t spec_id = listed.size_bytes
                              ? listed.spec_id
                              : ParseInteger(manifest.header["partition-spec-id"]).value_or(0);
  reader.ForEachRecord([&](Decoder& in, const Node& record) {
    ManifestEntry entry{
        .snapshot_id = listed.snapshot_id, .sequence = listed.sequence, .spec_id = spec_id};
    std::optional<int64_t> status;
    in.Record(record, [&](int64_t id, const Node& type) {
      if (id == 0) {
        status = in.Integer(type);
      } else if (id == 1) {
        entry.snapshot_id = in.Integer(type).value_or(listed.snapshot_id);
      } else if (id == 2) {
        ReadContentFile(in, type, entry);
      } else if (id == 3) {
        entry.sequence = in.Integer(type).value_or(listed.sequence);
      } else {
        in.Skip(type);
      }
    });
    entry.status = static_cast<ManifestEntry::Status>(RequireWithin(status, 2, "status"));
    RequirePath(entry.path);
    manifest.entries.push_back(std::move(entry));
  });
  return manifest;
}

}  // namespace lochan::formats::iceberg
