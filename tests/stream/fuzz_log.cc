#include "stream/fuzz_log.h"

#include <xxhash.h>

#include "stream/memory_disk.h"
#include "stream/rows.h"
#include "stream/shape.h"
#include "stream/store.h"

namespace lochan::stream {
namespace {

std::string SegmentOfRecords(std::string_view records) {
  std::string bytes = EncodeHeader({1, SegmentHeader::kBytes, 1});
  for (ByteReader reader(records); !reader.rest().empty();)
    AppendFrame(reader.Text(), 1, std::ssize(bytes), bytes);
  return bytes;
}

void SpellValues(const Batch& batch) {
  Columns columns;
  Widen(columns, {&batch, 1});
  for (const Field& field : batch.fields) {
    for (FieldCursor cursor(field); cursor.row() < batch.rows;) {
      std::string json;
      AppendAsJson(cursor.Take(), json);
    }
  }
}

bool ReadAndDrain(Store& store) {
  const Origin last = store.origin().value_or(Origin());
  store.Start({last.node, last.incarnation + 1}, /*is_member=*/false);
  const Manifest manifest = store.Pin({}, /*is_fresh=*/true);
  for (const Piece& piece : manifest.pieces) {
    for (const std::string& record : store.Read(manifest.pin, piece))
      SpellValues(ParseBatch(DecodeBatchRecord(record).batch));
  }
  store.Release(manifest.pin);
  while (!store.LaneBacklogs().empty()) {
    const std::string dataset = store.LaneBacklogs().begin()->first.partition.dataset;
    const Drain drain = store.PrepareDrain(dataset, [](const Lane&) { return true; }, 2000).first;
    Check(!drain.ranges.empty());
    store.NoteDrained(drain.ranges);
  }
  store.Tidy(/*is_patient=*/false);
  return !manifest.pieces.empty();
}

bool IsRefusal(const Error& error) {
  return error.kind() == ErrorKind::kCorrupt || error.kind() == ErrorKind::kUnsupported;
}

bool TryForward(std::string bytes) {
  Put(bytes, XXH3_64bits(bytes.data(), bytes.size()));
  MemoryDisk disk;
  SeededEnvironment environment(0);
  try {
    const Forward forward = DecodeForward(bytes);
    Store store(disk, environment, {}, {});
    store.Start({forward.origin.node + "'s peer", 1}, /*is_member=*/true);
    store.TakeCopiesOnlyOf({forward.origin});
    store.AppendCopies(forward);
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
    return false;
  }
  // What it has stored, it may no longer refuse.
  Store recovered(disk, environment, {}, {});
  return ReadAndDrain(recovered);
}

}  // namespace

bool TryLog(std::string_view input) {
  if (input.empty()) return false;
  if ((input[0] & 4) != 0) return TryForward(std::string(input.substr(1)));
  const bool is_segment = (input[0] & 1) != 0;
  std::function<void(const std::string&)> salvage;
  if ((input[0] & 2) != 0) salvage = [](const std::string&) {};
  input.remove_prefix(1);
  try {
    MemoryDisk disk;
    disk.Open(SegmentName(1))->Write(0, is_segment ? std::string(input) : SegmentOfRecords(input));
    SeededEnvironment environment(0);
    Store store(disk, environment, {}, salvage);
    return ReadAndDrain(store);
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
    return false;
  }
}

std::vector<std::string> SampleLogs() {
  BatchBuilder builder({}, INT32_MAX);
  auto& lists = builder.AddField("list", Kind::kDoubleList);
  auto& flags = builder.AddField("flag", Kind::kBoolean);
  builder.time().Add(Instant());
  lists.Add(std::string(16, '1'));
  builder.EndRow();
  flags.Add(true);
  builder.EndRow();
  const std::string sparse = builder.Finish();
  const std::string dense = BatchOf({1, 2}, 3);
  const Lane lane{{"main.d", "t"}, {"n", 1}};
  const auto at = [](int seconds) { return Instant(std::chrono::seconds(seconds)); };
  std::string records;
  for (const Record& record : std::vector<Record>{
           StartRecord{lane.origin, at(1)}, BatchRecord{lane, 1, at(2), {}, dense},
           MarkRecord{at(3)}, BatchRecord{lane, 2, at(4), BatchKey(), sparse},
           BatchRecord{{lane.partition, {"peer", 3}}, 7, at(1), BatchKey(), dense, true}})
    PutText(records, EncodeRecord(record));
  const std::string third = EncodeRecord(BatchRecord{lane, 3, at(5), {}, dense});
  const std::string fifth = EncodeRecord(BatchRecord{lane, 5, at(6), BatchKey(), sparse});
  std::string forward =
      EncodeForward({lane.origin, {{lane.partition, 2, {third}}, {lane.partition, 4, {fifth}}}});
  forward.resize(forward.size() - sizeof(XXH64_hash_t));
  return {'\0' + records, '\1' + SegmentOfRecords(records), '\3' + SegmentOfRecords(records),
          '\4' + forward};
}

}  // namespace lochan::stream
