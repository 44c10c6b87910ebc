#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "stream/disk.h"
#include "stream/faults.h"

namespace lochan::stream {

// It loses what Linux may: at a power cut, any sector and any name that was not synced; and after a
// failed sync, for good, whatever was waiting for it.
class MemoryDisk final : public Disk {
 public:
  Faults faults;
  bool ignores_syncs = false;
  int64_t free_bytes = INT64_MAX;

  std::string PathOf(const std::string& name) const override { return "state/" + name; }

  std::vector<std::string> List() override {
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const auto& [name, file] : files_) names.push_back(name);
    return names;
  }

  std::shared_ptr<DiskFile> Open(const std::string& name) override {
    if (!files_.contains(name))
      faults.Call([&](bool) { files_[name] = std::make_shared<File>(*this); });
    return files_.at(name);
  }

  void Remove(const std::string& name) override {
    faults.Call([&](bool) { files_.erase(name); });
  }
  void SyncNames() override {
    faults.Call([&](bool) { durable_files_ = files_; });
  }
  int64_t FreeBytes() override { return free_bytes; }

  void CutPower(SeededEnvironment& chance) {
    auto all = files_;
    all.insert(durable_files_.begin(), durable_files_.end());
    std::erase_if(all, [&](const auto& entry) {
      const bool is_settled = files_.contains(entry.first) && durable_files_.contains(entry.first);
      return !is_settled && chance.Below(2) == 0;
    });
    for (const auto& [name, file] : all) file->CutPower(chance);
    files_ = durable_files_ = all;
  }

  // Whether those bytes would survive a power cut.
  bool HasSynced(std::string_view bytes) const {
    return std::ranges::any_of(durable_files_, [&](const auto& entry) {
      return entry.second->durable.find(bytes) != std::string::npos;
    });
  }

  // To look at it, or to damage it.
  std::string& BytesOf(const std::string& name) { return files_.at(name)->bytes; }

 private:
  static constexpr int64_t kSector = 512;

  struct File final : DiskFile {
    explicit File(MemoryDisk& owner) : disk(owner) {}

    int64_t Size() override { return std::ssize(bytes); }

    std::string Read(int64_t offset, int64_t count) override {
      const std::scoped_lock lock(mutex);
      return bytes.substr(std::min(offset, Size()), count);
    }

    void Write(int64_t offset, std::string_view more) override {
      const std::scoped_lock lock(mutex);
      disk.faults.Call([&](bool fails) {
        // One that fails ends at a sector.
        const int64_t cut = ((offset + (std::ssize(more) / 2)) / kSector * kSector) - offset;
        if (fails && cut > 0) more = more.substr(0, cut);
        bytes.resize(std::max(Size(), offset + std::ssize(more)));
        bytes.replace(offset, more.size(), more);
        Soil(offset, offset + std::ssize(more));
      });
    }

    void Truncate(int64_t size) override {
      const std::scoped_lock lock(mutex);
      disk.faults.Call([&](bool) {
        Soil(std::min(size, Size()), std::max(size, Size()));
        bytes.resize(size);
      });
    }

    void Sync() override {
      try {
        disk.faults.Call([&](bool fails) {
          if (disk.ignores_syncs || (fails && disk.faults.is_down())) return;
          durable.resize(bytes.size());
          for (int64_t sector : dirty) Save(sector);
          dirty.clear();
        });
      } catch (const Error&) {
        if (disk.faults.fault() < Fault::kKill) dirty.clear();
        throw;
      }
    }

    void CutPower(SeededEnvironment& chance) {
      if (chance.Below(3) > 0) durable.resize(bytes.size());
      for (int64_t sector : dirty) {
        if (chance.Below(3) > 0) Save(sector);
      }
      dirty.clear();
      bytes = durable;
    }

    void Soil(int64_t from, int64_t to) {
      for (int64_t sector = from / kSector; from < to && sector * kSector < to; ++sector)
        dirty.insert(sector);
    }

    void Save(int64_t sector) {
      const int64_t end = std::min((sector + 1) * kSector, std::ssize(durable));
      for (int64_t i = sector * kSector; i < end; ++i) durable[i] = i < Size() ? bytes[i] : '\0';
    }

    MemoryDisk& disk;
    std::mutex mutex;
    std::string bytes;
    std::string durable;
    std::set<int64_t> dirty;
  };

  std::map<std::string, std::shared_ptr<File>> files_;
  std::map<std::string, std::shared_ptr<File>> durable_files_;
};

}  // namespace lochan::stream
