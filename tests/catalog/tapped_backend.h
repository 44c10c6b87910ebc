#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "catalog/driver.h"

namespace lochan {

// Stands in the way of each round trip. `run` passes it on to the database.
using Tap = std::function<void(std::span<const Statement> batch, const std::function<void()>& run)>;

// A real backend whose round trips go through `tap`, whenever that is set.
class TappedBackend final : public Backend {
 public:
  TappedBackend(std::unique_ptr<Backend> real, const Tap& tap)
      : real_(std::move(real)), tap_(tap) {}

  std::unique_ptr<Driver> Connect(const Patience& patience) override {
    return std::make_unique<TappedDriver>(real_->Connect(patience), tap_);
  }

  std::string_view kind() const override { return real_->kind(); }
  std::string Describe() const override { return real_->Describe(); }
  bool Exists() const override { return real_->Exists(); }
  void Create(const Patience& patience) override { real_->Create(patience); }
  Statements BeginRead() const override { return real_->BeginRead(); }
  Statements BeginWrite() const override { return real_->BeginWrite(); }
  Statements BeginWriteAfter(const Snapshot& latest) const override {
    return real_->BeginWriteAfter(latest);
  }
  std::optional<Statement> SelectSignsOfLosers(SnapshotId first, SnapshotId last) const override {
    return real_->SelectSignsOfLosers(first, last);
  }
  Statement SelectIdentity() const override { return real_->SelectIdentity(); }
  Statement FindTable(std::string name) const override { return real_->FindTable(std::move(name)); }
  Statement ListColumns() const override { return real_->ListColumns(); }
  std::string NoLaterThan(std::string_view column) const override {
    return real_->NoLaterThan(column);
  }
  bool WantsIndexes() const override { return real_->WantsIndexes(); }
  bool HasPartialIndexes() const override { return real_->HasPartialIndexes(); }
  bool AltersInTransactions() const override { return real_->AltersInTransactions(); }
  std::string_view CatalogType(std::string_view type) const override {
    return real_->CatalogType(type);
  }
  std::string InlinedType(const Column& column) const override {
    return real_->InlinedType(column);
  }
  bool CanHold(const Columns& columns) const override { return real_->CanHold(columns); }
  bool TakesNativeValues() const override { return real_->TakesNativeValues(); }

 private:
  class TappedDriver final : public Driver {
   public:
    TappedDriver(std::unique_ptr<Driver> real, const Tap& tap)
        : real_(std::move(real)), tap_(tap) {}

    std::vector<Rows> Run(std::span<const Statement> batch, const Patience& patience) override {
      if (!tap_) return real_->Run(batch, patience);
      std::vector<Rows> results;
      tap_(batch, [&] { results = real_->Run(batch, patience); });
      return results;
    }
    bool Reset() noexcept override { return real_->Reset(); }

   private:
    std::unique_ptr<Driver> real_;
    const Tap& tap_;
  };

  std::unique_ptr<Backend> real_;
  const Tap& tap_;
};

}  // namespace lochan
