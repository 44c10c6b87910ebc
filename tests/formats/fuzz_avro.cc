#include "formats/fuzz_avro.h"

#include "core/error.h"
#include "formats/codecs.h"
#include "formats/iceberg/live_files.h"
#include "formats/iceberg/manifest.h"
#include "formats/iceberg/types.h"

namespace lochan::formats {
namespace {

constexpr avro::Limits kFuzzingLimits{1U << 20U, 1U << 20U, 4U << 20U, 10'000};

void UseManifest(std::string_view input) {
  const auto manifest =
      std::make_shared<const iceberg::Manifest>(iceberg::ReadManifest(input, {}, kFuzzingLimits));
  for (const iceberg::LiveFile& file : iceberg::LiveFilesOf({manifest})) {
    for (const char* name : {"long", "double", "timestamp", "decimal(38,2)", "uuid", "string"}) {
      const Type type = iceberg::TypeNamed(name).value_or(Type());
      iceberg::RangeOfLeaf(file.data->metrics, {{1}, "", type}, true, file.data->rows);
      for (const auto& [id, value] : file.data->partition)
        iceberg::ScalarOfBytes(type, value.value_or(""));
    }
  }
}

template <typename Read>
bool IsTaken(const Read& read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalid && error.kind() != ErrorKind::kUnsupported) throw;
    return false;
  }
}

std::string Uncompressed(const std::string& file) {
  avro::Decoder in(file);
  in.Take(4);
  in.Items([&] {
    in.RawBytes();
    in.RawBytes();
  });
  in.Take(16);
  const int64_t count = in.RawLong();
  return AvroFile(avro::ContainerReader(file).header().at("avro.schema"), count,
                  Decompress(Codec::kDeflate, in.RawBytes(), file.size() * 100));
}

}  // namespace

std::string AvroFile(std::string_view schema, int64_t count, std::string_view block,
                     std::string_view codec) {
  const std::string marker(16, 'm');
  avro::Encoder file;
  file.Raw("Obj\x01");
  file.Long(2);
  for (const std::string_view text : {{"avro.schema"}, schema, {"avro.codec"}, codec})
    file.Bytes(text);
  file.Long(0);
  file.Raw(marker);
  file.Long(count);
  file.Bytes(block);
  file.Raw(marker);
  return file.bytes();
}

bool TryAvro(std::string_view input) {
  const bool is_list = IsTaken([&] { iceberg::ReadManifestList(input, kFuzzingLimits); });
  return IsTaken([&] { UseManifest(input); }) || is_list;
}

std::vector<std::string> SampleAvroFiles() {
  const iceberg::TableSchema schema{
      0, {{{1}, "id", {TypeId::kInt64}}, {{2}, "price", {TypeId::kDecimal, 9, 2}}}};
  const iceberg::PartitionSpec spec{1, {{{2}, 1000, "price", "identity"}}};
  iceberg::Manifest manifest;
  for (int place = 0; place < 8; ++place) {
    iceberg::ManifestEntry& entry = manifest.entries.emplace_back(
        iceberg::ManifestEntry{.content = static_cast<iceberg::ManifestEntry::Content>(place % 2),
                               .path = "s3://lakes/a.parquet",
                               .partition = {{1000, "\x05"}},
                               .rows = 10});
    iceberg::AddLeafMetrics(schema.columns[0], true, {80, 9, 1, "-4", "77"}, 10, entry.metrics);
  }
  iceberg::ManifestFile listed = iceberg::SummarizeManifest({schema, spec}, manifest);
  listed.path = "s3://lakes/m.avro";
  std::vector<std::string> samples = {iceberg::WriteManifest({schema, spec}, manifest),
                                      iceberg::WriteManifestList({}, {&listed, &listed})};
  samples.push_back(Uncompressed(samples[0]));
  samples.push_back(Uncompressed(samples[1]));
  for (const char* codec : {"snappy", "zstandard"})
    samples.push_back(AvroFile(R"("long")", 0, "", codec));
  return samples;
}

}  // namespace lochan::formats
