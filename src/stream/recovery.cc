#include "stream/recovery.h"

#include <algorithm>

#include "core/error.h"

namespace lochan::stream {
namespace {

class Recoverer {
 public:
  Recoverer(Disk& disk, const Log::Recovery& recovery) : disk_(disk), recovery_(recovery) {}

  std::vector<RecoveredSegment> Run() {
    for (const std::string& name : disk_.List()) {
      if (const auto number = SegmentNumber(name)) found_[*number].file = disk_.Open(name);
    }
    for (auto& [number, segment] : found_) {
      segment.header = DecodeHeader(segment.file->Read(0, SegmentHeader::kBytes));
      if (segment.header && segment.header->number != number) segment.header.reset();
    }
    DropUnborn();
    if (found_.empty()) return {};
    const int64_t first_kept = DropRemoved();
    CheckNoneIsMissing(first_kept);

    std::vector<RecoveredSegment> segments;
    for (const auto& [number, segment] : found_) {
      const bool is_last = number == found_.rbegin()->first;
      const int64_t end = Replay(number, segment, is_last);
      segments.push_back({segment.file, {number, end, found_.begin()->first, !is_last}});
    }
    // A crash may have come between a segment's making and these.
    disk_.SyncNames();
    for (const RecoveredSegment& segment : segments) {
      const auto& stored = found_.at(segment.header.number).header;
      if (has_damage_ || (stored && stored->has_successor)) continue;
      segment.file->Write(0, EncodeHeader(segment.header));
      segment.file->Sync();
    }
    return segments;
  }

 private:
  struct Found {
    std::shared_ptr<DiskFile> file;
    std::optional<SegmentHeader> header;
  };

  void ReportDamage(int64_t segment, std::string_view what) {
    const std::string damage = std::format("{} {}", disk_.PathOf(SegmentName(segment)), what);
    has_damage_ = true;
    if (recovery_.salvage) return recovery_.salvage(damage);
    throw Error(ErrorKind::kCorrupt,
                "{}, so acknowledged rows may be lost. Keep a copy of the folder, and run once "
                "with --salvage to drain what is left; or in a cluster, start on an empty folder",
                damage);
  }

  // A last segment whose making was cut short. Its first write lies within one sector, so it has
  // that whole or only zeros, unless the write itself failed midway.
  void DropUnborn() {
    constexpr int64_t kSectorBytes = 512;
    if (found_.empty()) return;
    const auto& [number, segment] = *found_.rbegin();
    const auto before = found_.find(number - 1);
    const bool may_be_new = before == found_.end()
                                ? number == 1
                                : before->second.header && !before->second.header->has_successor;
    if (!may_be_new || segment.file->Size() > kSectorBytes) return;
    const std::string bytes = segment.file->Read(0, kSectorBytes);
    const bool is_unborn =
        segment.header ? segment.header->synced_bytes == SegmentHeader::kBytes &&
                             !DecodeFrame(std::string_view(bytes).substr(SegmentHeader::kBytes),
                                          number, SegmentHeader::kBytes)
                       : std::ssize(bytes) < SegmentHeader::kBytes ||
                             bytes.find_first_not_of('\0') == std::string::npos;
    if (!is_unborn) return;
    disk_.Remove(SegmentName(number));
    found_.erase(std::prev(found_.end()));
  }

  // Finishes a removal that was cut short, and gives the number of the first segment.
  int64_t DropRemoved() {
    int64_t first_kept = 0;
    for (const auto& [number, segment] : found_) {
      if (!segment.header) continue;
      first_kept = std::max(first_kept, std::min(segment.header->first_kept, number));
      if (segment.header->first_kept <= found_.begin()->first) continue;
      // The header may be only in memory.
      segment.file->Write(0, EncodeHeader(*segment.header));
      segment.file->Sync();
    }
    while (found_.begin()->first < first_kept) {
      disk_.Remove(SegmentName(found_.begin()->first));
      found_.erase(found_.begin());
    }
    // Only the last header is sure to know.
    const auto& last = found_.rbegin()->second.header;
    return last && !last->has_successor ? first_kept : found_.begin()->first;
  }

  void CheckNoneIsMissing(int64_t expected) {
    for (const auto& [number, segment] : found_) {
      if (number != expected) ReportDamage(expected, "is missing");
      expected = number + 1;
    }
    const auto& last = found_.rbegin()->second.header;
    if (last && last->has_successor) ReportDamage(expected, "is missing");
  }

  // Gives where the last record ends.
  int64_t Replay(int64_t number, const Found& segment, bool is_last) {
    const std::string content = segment.file->Read(0, segment.file->Size());
    const std::string_view bytes = content;
    const int64_t size = std::ssize(bytes);
    if (!segment.header) ReportDamage(number, "has a damaged header");
    int64_t synced = segment.header ? segment.header->synced_bytes : size;
    if (synced > size) ReportDamage(number, std::format("was cut to {} of {} bytes", size, synced));
    synced = is_last ? std::clamp<int64_t>(synced, 0, size) : size;

    int64_t end = std::min(SegmentHeader::kBytes, size);
    for (int64_t offset = end; offset < size;) {
      if (const auto record = DecodeFrame(bytes.substr(offset), number, offset)) {
        const Location location{number, offset, kFrameOverhead + std::ssize(*record)};
        recovery_.visit(location, *record);
        end = offset = location.end();
        continue;
      }
      if (offset >= synced) break;
      if (offset == end) ReportDamage(number, std::format("is damaged at byte {}", offset));
      ++offset;
    }
    if (is_last) SecureTail(*segment.file, bytes, synced, std::max(end, synced));
    return std::max(end, synced);
  }

  // What was never synced may be only in memory, and after a failed sync is not even bound for the
  // disk. So it is written again.
  static void SecureTail(DiskFile& file, std::string_view bytes, int64_t synced, int64_t end) {
    if (synced == std::ssize(bytes)) return;
    file.Truncate(end);
    file.Write(synced, bytes.substr(synced, end - synced));
    file.Sync();
  }

  Disk& disk_;
  const Log::Recovery& recovery_;
  std::map<int64_t, Found> found_;
  bool has_damage_ = false;  // Then the headers stay, so that it is found again after a crash.
};

}  // namespace

std::vector<RecoveredSegment> RecoverSegments(Disk& disk, const Log::Recovery& recovery) {
  return Recoverer(disk, recovery).Run();
}

}  // namespace lochan::stream
