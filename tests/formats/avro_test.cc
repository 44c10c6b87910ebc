#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "core/error.h"
#include "formats/avro/container.h"
#include "formats/codecs.h"
#include "formats/fuzz_avro.h"

namespace lochan::formats::avro {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Longs(std::initializer_list<int64_t> numbers) {
  Encoder out;
  for (const int64_t number : numbers) out.Long(number);
  return out.bytes();
}

std::string RefusalOf(const std::string& file, const Limits& limits = {}) {
  try {
    ContainerReader(file, limits).ForEachRecord([](Decoder& in, const Node& type) {
      in.Skip(type);
    });
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Avro, LongsAreAsTheSpecificationHasThem) {
  EXPECT_EQ(Longs({0, -1, 1, -64, 64}), std::string("\x00\x01\x02\x7F\x80\x01", 6));
  const std::string bytes = Longs({INT64_MIN, INT64_MAX});
  Decoder in(bytes);
  EXPECT_EQ(in.RawLong(), INT64_MIN);
  EXPECT_EQ(in.RawLong(), INT64_MAX);
}

TEST(Avro, ItFollowsTheWritersSchema) {
  const std::string schema = R"({"type": "record", "name": "r", "namespace": "n", "fields": [
      {"name": "new", "type": {"type": "map", "values": {"type": "fixed", "name": "f", "size": 1}}},
      {"name": "again", "type": ["n.f", "null"]},
      {"name": "list", "field-id": 7, "type": {"type": "array", "items": ["int", "null"]}}]})";
  // The array's first block has a negative count, and so its size.
  const std::string block = Longs({1, 1}) + "kv" + Longs({0, 1, -2, 3, 0, 5, 1, 1, 0, -6, 0});
  const std::string file = AvroFile(schema, 1, block);
  std::vector<std::optional<int64_t>> items;
  ContainerReader(file).ForEachRecord([&](Decoder& in, const Node& record) {
    in.Record(record, [&](int64_t id, const Node& type) {
      if (id != 7) return in.Skip(type);
      in.Array(type, [&](const Node& item) { items.push_back(in.Integer(item)); });
    });
  });
  EXPECT_THAT(items, ElementsAre(5, std::nullopt, -6));
}

TEST(Avro, WhatWouldTakeFarMoreThanItsBytesIsRefused) {
  EXPECT_THAT(RefusalOf(AvroFile(R"({"type": "array", "items": "null"})", 1, Longs({INT64_MAX}))),
              HasSubstr("far more values than bytes"));
  EXPECT_THAT(RefusalOf(AvroFile(R"("null")", INT64_MAX, "")), HasSubstr("claims over"));
  EXPECT_THAT(RefusalOf(AvroFile(R"("bytes")", 1, Longs({INT64_MAX}))), HasSubstr("cut short"));
  EXPECT_THAT(RefusalOf(AvroFile(R"("long")", 1, Deflate(std::string(1U << 20U, '\0')), "deflate"),
                        {.block_bytes = 1000}),
              HasSubstr("more than 1000 bytes"));
  // Each record has the one before it twice.
  std::string doubling = R"({"type": "record", "name": "r0", "fields": []})";
  for (int level = 1; level < 31; ++level) {
    doubling = std::format(
        R"({{"type": "record", "name": "r{}", "fields": [{{"type": {}}}, {{"type": "r{}"}}]}})",
        level, doubling, level - 1);
  }
  EXPECT_THAT(RefusalOf(AvroFile(doubling, 1, "")), HasSubstr("far more values than bytes"));
}

TEST(Avro, DeepAndRecursiveSchemasAreRefused) {
  EXPECT_THAT(
      RefusalOf(AvroFile(R"({"type": "record", "name": "r", "fields": [{"type": "r"}]})", 0, "")),
      HasSubstr("recursive"));
  std::string nested = R"("int")";
  for (int level = 0; level < 40; ++level)
    nested = std::format(R"({{"type": "array", "items": {}}})", nested);
  EXPECT_THAT(RefusalOf(AvroFile(nested, 0, "")), HasSubstr("nested more than 32"));
  EXPECT_THAT(RefusalOf(AvroFile(std::string(100'000, '['), 0, "")), HasSubstr("nested more than"));
  EXPECT_THAT(RefusalOf(AvroFile(R"("int")", 0, "", "xz")), HasSubstr("compressed with \"xz\""));
}

// A taste of `./dev fuzz`, without its guidance.
TEST(Avro, MutatedFilesAreReadOrRefused) {
  std::array<int, 2> outcomes{};
  const auto samples = SampleAvroFiles();
  for (const std::string& sample : std::span(samples).first(4)) {
    std::mt19937_64 random(sample.size());
    ASSERT_TRUE(TryAvro(sample));
    for (int round = 0; round < 400; ++round) {
      std::string input = sample;
      const size_t reach = round % 4 == 0 ? input.size() : 100;
      input[input.size() - 1 - (random() % reach)] = static_cast<char>(random());
      ++outcomes.at(TryAvro(input) ? 1 : 0);
    }
  }
  EXPECT_GT(std::ranges::min(outcomes), 50);
}

}  // namespace
}  // namespace lochan::formats::avro
