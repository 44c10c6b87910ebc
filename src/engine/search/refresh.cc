#include "engine/search/refresh.h"

#include <deque>

#include "engine/errors.h"
#include "engine/progress.h"
#include "engine/search/claim.h"
#include "engine/search/object_files.h"
#include "engine/search/read_corpus.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

using State = IndexObject::State;

// What one worker takes at a time, and so the most that an interruption undoes, beyond one file.
constexpr int64_t kBytesInClaim = int64_t{64} << 20U;
constexpr size_t kFilesInClaim = 1000;
// Objects grow by merging until they have so much.
constexpr int64_t kFullObjectBytes = int64_t{256} << 20U;
constexpr int64_t kSmallObjectBytes = int64_t{1} << 20U;
constexpr size_t kMostMerged = 32;

int64_t CountAmong(std::span<const FileId> some, std::span<const FileId> all) {
  return std::ranges::count_if(some,
                               [&](FileId id) { return std::ranges::binary_search(all, id); });
}

class Refresher {
 public:
  Refresher(ClientContext& context, Lake& lake, const Corpus& corpus, const KnownFiles& known)
      : context_(context), lake_(lake), corpus_(corpus), load_known_(known) {}

  Refreshed Run(const RefreshOptions& options) {
    if (options.dry_run)
      return {std::ssize(Uncovered(LoadLive(), corpus_.files.size(), INT64_MAX))};
    for (const IndexObject& object : LoadLive()) CheckObject(object, options.verifies);
    // A merge may find damage.
    for (int64_t lost = -1; std::exchange(lost, done_.objects_lost) != done_.objects_lost;) {
      passed_over_.clear();
      while (BuildOne()) {
      }
      while (MergeSome()) {
      }
    }
    done_.files_left =
        std::ssize(failed_) + std::ssize(Uncovered(LoadLive(), corpus_.files.size(), INT64_MAX));
    return done_;
  }

 private:
  IndexObjects LoadLive() { return LoadLiveObjectsOf(context_, lake_, corpus_.subject); }

  void End(const IndexObject& object) {
    RemoveIndexObjects(context_, lake_, corpus_.subject.table,
                       [&](const IndexObject& one) { return one.name == object.name; });
  }

  void Lose(const IndexObject& object) {
    // Unless another worker has merged it away.
    if (std::ranges::count(LoadLive(), object.name, &IndexObject::name) == 0) return;
    End(object);
    ++done_.objects_lost;
  }

  // Whether it has each file that its row names, as that file is now.
  bool IsAsListed(const IndexObject& object, const search::Directory& directory) const {
    return std::ranges::equal(directory.files, object.files, {}, &search::CoveredFile::id) &&
           std::ranges::all_of(directory.files, [&](const search::CoveredFile& covered) {
             const auto file =
                 std::ranges::lower_bound(corpus_.files, covered.id, {}, &IndexableFile::id);
             return file == corpus_.files.end() || file->id != covered.id ||
                    file->fingerprint == covered.fingerprint;
           });
  }

  void CheckObject(const IndexObject& object, bool reads_all) try {
    ObjectFile file(context_, lake_, object);
    const search::MergeInput input{file.Open(), std::bind_front(&ObjectFile::Read, &file)};
    if (!IsAsListed(object, *input.object.directory)) return Lose(object);
    search::BlockReader blocks(input.object, input.source);
    for (size_t block = 0; reads_all && block < input.object.directory->block_count(); ++block)
      blocks.Read(block);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    Lose(object);
  }

  // The places of the first such files.
  std::vector<size_t> Uncovered(const IndexObjects& objects, size_t most,
                                int64_t most_bytes) const {
    const std::vector<FileId> covered = FilesCoveredBy(objects);
    std::vector<size_t> places;
    for (size_t place = 0; place < corpus_.files.size() && places.size() < most; ++place) {
      const IndexableFile& file = corpus_.files[place];
      if (std::ranges::binary_search(covered, file.id) || failed_.contains(file.id)) continue;
      most_bytes -= file.size_bytes;
      if (most_bytes < 0 && !places.empty()) break;
      places.push_back(place);
    }
    return places;
  }

  bool Write(IndexClaim& claim, std::span<const search::MergeInput> inputs,
             std::vector<search::CoveredFile> files, const IndexObjects& replaced) {
    claim.record().files.clear();
    for (const search::CoveredFile& file : files) claim.record().files.push_back(file.id);
    ReportProgress(context_, {"Writing the index"});
    WriteObjectFile(context_, lake_, claim.record(), inputs, std::move(files));
    return claim.Publish(replaced);
  }

  bool BuildOne() {
    // A look costs no lock.
    if (Uncovered(LoadLive(), 1, 0).empty()) return false;
    std::vector<size_t> places;
    IndexClaim claim(context_, lake_, corpus_, [&](const IndexObjects& standing) {
      places = Uncovered(standing, kFilesInClaim, kBytesInClaim);
      std::vector<FileId> ids;
      ids.reserve(places.size());
      for (const size_t place : places) ids.push_back(corpus_.files[place].id);
      return ids;
    });
    if (!claim.is_held()) return false;
    IndexedFiles indexed = IndexFiles(context_, corpus_, places);
    for (const FileId id : claim.record().files) {
      if (!std::ranges::binary_search(indexed.files, id, {}, &search::CoveredFile::id))
        failed_.insert(id);
    }
    std::ranges::move(indexed.failures, std::back_inserter(done_.failures));
    const int64_t count = std::ssize(indexed.files);
    if (count == 0) return true;
    // If not, the index was dropped or erased from, or another worker has taken over.
    if (!Write(claim, indexed.runs, std::move(indexed.files), {})) return false;
    done_.files_indexed += count;
    return true;
  }

  // One that is mostly of files that are gone, or else the smallest, for as long as none is much
  // larger than the others together. So there are few, and a byte is written again few times.
  IndexObjects ChooseToMerge(IndexObjects live, std::span<const FileId> known) const {
    std::erase_if(live,
                  [&](const IndexObject& object) { return passed_over_.contains(object.name); });
    for (const IndexObject& object : live) {
      if (2 * CountAmong(object.files, known) < std::ssize(object.files)) return {object};
    }
    std::ranges::sort(live, {}, &IndexObject::size_bytes);
    for (auto first = live.begin(); first != live.end(); ++first) {
      int64_t bytes = first->size_bytes;
      auto end = first + 1;
      for (; end != live.end() && std::cmp_less(end - first, kMostMerged) &&
             end->size_bytes <= std::max(2 * bytes, kSmallObjectBytes) &&
             bytes + end->size_bytes <= kFullObjectBytes;
           ++end)
        bytes += end->size_bytes;
      if (end - first > 1) return {first, end};
    }
    return {};
  }

  bool MergeSome() {
    const IndexObjects live = LoadLive();
    if (live.empty()) return false;
    const std::vector<FileId> known = load_known_();
    const IndexObjects chosen = ChooseToMerge(live, known);
    if (chosen.empty()) return false;
    for (const IndexObject& object : chosen) passed_over_.insert(object.name);
    const std::vector<FileId> ids = FilesCoveredBy(chosen);
    if (CountAmong(ids, known) == 0) {
      for (const IndexObject& object : chosen) End(object);
      return true;
    }
    IndexClaim claim(context_, lake_, corpus_, [&](const IndexObjects& standing) {
      size_t still_live = 0;
      for (const IndexObject& object : standing) {
        if (object.state == State::kClaimed && CountAmong(object.files, ids) > 0)
          return std::vector<FileId>();
        still_live += std::ranges::count(chosen, object.name, &IndexObject::name);
      }
      return still_live == chosen.size() ? ids : std::vector<FileId>();
    });
    if (claim.is_held()) Merge(claim, chosen, known);
    return true;
  }

  void Merge(IndexClaim& claim, const IndexObjects& chosen, std::span<const FileId> known) {
    std::deque<ObjectFile> opened;
    std::vector<search::MergeInput> inputs;
    std::map<FileId, const search::CoveredFile*> kept;
    try {
      for (const IndexObject& object : chosen) {
        ObjectFile& file = opened.emplace_back(context_, lake_, object);
        inputs.push_back({file.Open(), std::bind_front(&ObjectFile::Read, &file)});
        for (const search::CoveredFile& covered : inputs.back().object.directory->files) {
          if (std::ranges::binary_search(known, covered.id)) kept.emplace(covered.id, &covered);
        }
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt) throw;
      return Lose(chosen[inputs.size()]);
    }
    std::vector<search::CoveredFile> files;
    size_t groups = 0;
    for (const auto& [id, file] : kept) groups += files.emplace_back(*file).group_rows.size();
    if (std::max(groups, files.size()) > search::kMostGroups) return;
    for (search::MergeInput& input : inputs) {
      for (const search::CoveredFile& covered : input.object.directory->files) {
        const auto found = kept.find(covered.id);
        auto& place = input.places.emplace_back();
        if (found != kept.end() && found->second == &covered)
          place = std::ranges::lower_bound(files, covered.id, {}, &search::CoveredFile::id) -
                  files.begin();
      }
    }
    try {
      if (Write(claim, inputs, std::move(files), chosen))
        done_.objects_merged += std::ssize(chosen);
    } catch (const search::DamagedInput& damage) {
      Lose(chosen[damage.input()]);
    }
  }

  ClientContext& context_;
  Lake& lake_;
  const Corpus& corpus_;
  const KnownFiles& load_known_;
  Refreshed done_;
  std::set<FileId> failed_;
  std::set<std::string> passed_over_;  // Objects that it has tried to merge.
};

}  // namespace

Refreshed RefreshIndex(ClientContext& context, Lake& lake, const Corpus& corpus,
                       const KnownFiles& known, const RefreshOptions& options) {
  Refreshed done = Refresher(context, lake, corpus, known).Run(options);
  if (!options.dry_run)
    RemoveIndexObjects(context, lake, corpus.subject.table,
                       [](const IndexObject&) { return false; });
  return done;
}

std::vector<std::string> RemoveIndexObjects(ClientContext& context, Lake& lake, ObjectId table,
                                            const std::function<bool(const IndexObject&)>& ends) {
  const Patience patience = PatienceOf(context);
  const auto is_over = [&](const IndexObject& object) {
    return object.state == State::kDead ||
           IndexClaim::HasLapsed(object, lake.environment().Now()) || ends(object);
  };
  IndexObjects over = [&] {
    Session session(lake.pool(), Session::Mode::kRead, patience);
    return LoadIndexObjects(session, table);
  }();
  if (std::ranges::none_of(over, is_over)) return {};
  AmendIndexObjects(lake.pool(), table, patience, [&](IndexObjects& objects) {
    over.clear();
    for (IndexObject& object : objects) {
      if (!is_over(object)) continue;
      object.state = State::kDead;
      over.push_back(object);
    }
  });
  Home::Rights rights;
  try {
    rights = lake.home().RequireOwnership(patience);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalid) throw;
    return {};
  }
  std::vector<std::string> removed;
  std::set<std::string> names;
  for (const IndexObject& object : over) {
    const std::string path = object.path.Under(lake.data_path());
    names.insert(object.name);
    // Whatever a damaged row says, no data file goes.
    if (!rights.Cover(path) || !path.ends_with(".index")) continue;
    RemoveIfThere(FileSystem::GetFileSystem(context), path);
    removed.push_back(path);
  }
  AmendIndexObjects(lake.pool(), table, patience, [&](IndexObjects& objects) {
    std::erase_if(objects, [&](const IndexObject& object) { return names.contains(object.name); });
  });
  return removed;
}

IndexObjects LoadLiveObjectsOf(ClientContext& context, Lake& lake, const IndexSubject& subject) {
  IndexObjects objects = LoadLiveIndexObjects(lake.pool(), subject.table, PatienceOf(context));
  std::erase_if(objects, [&](const IndexObject& object) { return object.subject != subject; });
  return objects;
}

std::vector<FileId> FilesCoveredBy(const IndexObjects& objects) {
  std::vector<FileId> ids;
  for (const IndexObject& object : objects)
    ids.insert(ids.end(), object.files.begin(), object.files.end());
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace lochan::engine
