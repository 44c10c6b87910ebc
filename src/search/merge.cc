#include "search/merge.h"

#include <algorithm>
#include <deque>
#include <queue>

#include "core/error.h"

namespace lochan::search {
namespace {

constexpr Group kLeftOut = UINT32_MAX;

// Goes through an input's tokens, and then through its keys.
class MergeCursor {
 public:
  // Keys come after all tokens.
  struct Entry {
    bool is_key = false;
    uint32_t hash = 0;
    Bucket bucket;
    std::string_view token;

    auto operator<=>(const Entry&) const = default;
  };

  MergeCursor(const MergeInput& input, size_t number, std::span<const Group> first_groups)
      : blocks_(input.object, input.source), directory_(*input.object.directory), number_(number) {
    for (size_t i = 0; i < directory_.files.size(); ++i) {
      const std::optional<size_t> place = input.places.at(i);
      for (size_t group = 0; group < directory_.files[i].group_rows.size(); ++group)
        new_groups_.push_back(place ? first_groups[*place] + group : kLeftOut);
    }
  }

  const Entry& entry() const { return entry_; }
  void AddGroupsTo(Groups& all) const { Renumber(keys_.postings[place_], all); }

  void Renumber(std::span<const Group> own, Groups& all) const {
    for (const Group group : own) {
      if (new_groups_[group] != kLeftOut) all.push_back(new_groups_[group]);
    }
  }

  // False at the end.
  bool Next() {
    if (++place_ >= keys_.postings.size() && !NextBlock()) return false;
    if (runs_.empty()) {
      entry_ = {true, keys_.hashes[place_]};
      return true;
    }
    if (place_ == runs_[run_].first_entry + runs_[run_].size()) ++run_;
    entry_ = {false, 0, runs_[run_].bucket, runs_[run_][place_ - runs_[run_].first_entry]};
    return true;
  }

 private:
  bool NextBlock() try {
    if (block_ == directory_.block_count()) return false;
    const std::string block = blocks_.Read(block_);
    place_ = run_ = 0;
    runs_.clear();
    if (block_++ < directory_.token_blocks.size()) {
      runs_ = DecodeTokens(block);
      keys_.postings = DecodeTokenPostings(block, runs_, directory_.group_count);
    } else {
      keys_ = DecodeKeys(block, directory_.group_count);
    }
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    throw DamagedInput(number_, error.what());
  }

  BlockReader blocks_;
  const Directory& directory_;
  size_t number_;
  Groups new_groups_;

  size_t block_ = 0;  // The next.
  std::vector<TokenRun> runs_;
  Keys keys_;
  size_t run_ = 0;
  size_t place_ = 0;
  Entry entry_;
};

void MergeEntries(std::deque<MergeCursor>& cursors, ObjectWriter& writer) {
  const auto is_later = [](const MergeCursor* one, const MergeCursor* other) {
    return one->entry() > other->entry();
  };
  std::priority_queue<MergeCursor*, std::vector<MergeCursor*>, decltype(is_later)> heads;
  for (MergeCursor& cursor : cursors) {
    if (cursor.Next()) heads.push(&cursor);
  }
  std::vector<MergeCursor*> equal;
  for (Groups groups; !heads.empty(); groups.clear(), equal.clear()) {
    const MergeCursor::Entry entry = heads.top()->entry();
    for (; !heads.empty() && heads.top()->entry() == entry; heads.pop()) {
      heads.top()->AddGroupsTo(groups);
      equal.push_back(heads.top());
    }
    Normalize(groups);
    if (!groups.empty()) {
      entry.is_key ? writer.AddKey(entry.hash, groups)
                   : writer.AddToken(entry.bucket, entry.token, groups);
    }
    for (MergeCursor* cursor : equal) {
      if (cursor->Next()) heads.push(cursor);
    }
  }
}

}  // namespace

Extent Merge(std::span<const MergeInput> inputs, std::vector<CoveredFile> files, ByteSink sink,
             Seal seal) {
  Groups first_groups = {0};
  for (const CoveredFile& file : files)
    first_groups.push_back(first_groups.back() + file.group_rows.size());
  std::deque<MergeCursor> cursors;
  UnlistedTokens unlisted;
  for (const MergeInput& input : inputs) {
    const MergeCursor& cursor = cursors.emplace_back(input, cursors.size(), first_groups);
    for (const auto& [length, tokens] : input.object.directory->unlisted) {
      Unlisted kept{tokens.before, tokens.after};
      cursor.Renumber(tokens.groups, kept.groups);
      if (!kept.groups.empty()) unlisted[length].Include(kept);
    }
  }
  ObjectWriter writer(std::move(sink), std::move(seal), first_groups.back(),
                      ObjectWriter::Effort::kSmall);
  MergeEntries(cursors, writer);
  return writer.Finish(std::move(files), std::move(unlisted));
}

}  // namespace lochan::search
