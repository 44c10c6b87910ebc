#pragma once

#include "engine/outside/outside_table.h"
#include "engine/outside/versions.h"
#include "formats/delta/replay.h"

namespace lochan::engine {

inline constexpr const char* kUtc = "UTC";

class DeltaTable final : public OutsideTable {
 public:
  // Partition values that are times without an offset are taken to be in `time_zone`.
  DeltaTable(formats::delta::State state, std::string time_zone);

  const formats::delta::State& state() const { return state_; }

  std::optional<Value> ConstantOf(ClientContext& context, const FileEntry& file,
                                  const Column& column) const override;
  Instant ModifiedAt(const FileEntry& file) const override;
  std::vector<int64_t> DeletedRows(ClientContext& context, const FileEntry& file,
                                   int64_t rows) const override;
  std::string DeletionsKey(const FileEntry& file) const override;

 private:
  using LogicalFile = formats::delta::LogicalFile;

  const LogicalFile& InLog(const FileEntry& file) const {
    return *state_.files[file.data.id.value];
  }
  std::string_view PartitionText(const LogicalFile& file, const Column& column) const;
  Value PartitionValue(ClientContext& context, std::string_view text, const Column& column) const;
  std::vector<ValueRange> ReadRanges(ClientContext& context, const Column& leaf) const override;

  formats::delta::State state_;
  std::string time_zone_;
};

}  // namespace lochan::engine
