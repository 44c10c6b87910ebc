#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "lochan/lochan.h"

namespace lochan::test {

// Every row of a result, as in "1,a;2,NULL".
inline std::string Rows(Result result) {
  std::string rows;
  while (result.Next()) {
    if (!rows.empty()) rows += ';';
    for (size_t i = 0; i < result.columns().size(); ++i) {
      rows.append(i > 0 ? "," : "").append(result.Text(i).value_or("NULL"));
    }
  }
  return rows;
}

// The kind of the Error that `action` throws, if it does.
template <typename Action>
std::optional<ErrorKind> FailureOf(const Action& action) {
  try {
    static_cast<void>(action());
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = testing::TempDir() + "lochan-XXXXXX";
    EXPECT_NE(mkdtemp(pattern.data()), nullptr);
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// A new lake with an empty table t.
class LakeFixture : public testing::Test {
 protected:
  LakeFixture() { connection.Execute("CREATE TABLE t (id BIGINT, name VARCHAR DEFAULT 'none')"); }

  std::string Contents() { return Rows(lake.Connect().Query("FROM t ORDER BY id")); }

  ScratchFolder scratch;
  Lake lake = Lake::Open(scratch / "lake", {.mode = OpenMode::kCreate});
  Connection connection = lake.Connect();
};

}  // namespace lochan::test
