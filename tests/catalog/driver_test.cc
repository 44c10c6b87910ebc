#include "catalog/layout.h"
#include "contract.h"

namespace lochan {
namespace {

// Makes the table `t`, with a key and a value of this type.
std::unique_ptr<Backend> WithKeyedTable(const ScratchCatalog& catalog, Type type = kBigint) {
  auto backend = catalog.Reach();
  backend->Create({});
  const std::string value = backend->InlinedType({.type = type});
  backend->Connect({})->Run(Statements{{"CREATE TABLE @t(k BIGINT PRIMARY KEY, v " + value + ")"}},
                            {});
  return backend;
}

Statement InsertKey(int64_t key) { return {"INSERT INTO @t VALUES (?, NULL)", {key}}; }

Statement SelectKeys() { return {"SELECT k FROM @t ORDER BY k"}; }

auto Faults(Fault fault) {
  return testing::Throws<DriverError>(testing::Property(&DriverError::fault, fault));
}

TEST_P(Contract, IntegersAndNullsComeBack) {
  WithKeyedTable(catalog);
  Sql("INSERT INTO @t VALUES (?, ?), (?, ?), (?, ?)", {INT64_MIN, {}, 0, true, INT64_MAX, -1});
  EXPECT_EQ(Sql("SELECT k, v, k < 0 FROM @t ORDER BY k"),
            (Rows{{INT64_MIN, {}, 1}, {0, 1, 0}, {INT64_MAX, -1, 0}}));
}

TEST_P(Contract, MoreStatementsCanBeRunThanStayPrepared) {
  const auto backend = WithKeyedTable(catalog);
  const auto connection = backend->Connect({});
  for (int64_t n = 0; n < 1100; ++n) {
    const Statements sum = {{std::format("SELECT CAST(? AS BIGINT) + {}", n % 600), {n}}};
    ASSERT_EQ(connection->Run(sum, {})[0], Rows{{n + (n % 600)}});
  }
}

TEST_P(Contract, OddTextComesBack) {
  catalog.Reach()->Create({});
  Sql(R"(CREATE TABLE @"a?@"(k BIGINT, v VARCHAR))");
  Rows rows;
  for (const std::string& text :
       std::vector<std::string>{"", "NULL", "007", "1e3", " a ", "it's \"?\" @t $1; --",
                                "\\x00\\\n\r\t", "é𝄞", std::string(1 << 20, 'x')}) {
    rows.push_back({rows.size(), text});
    Sql(R"(INSERT INTO @"a?@" VALUES (?, ?))", rows.back());
  }
  EXPECT_EQ(Sql(R"(SELECT * FROM @"a?@" ORDER BY k)"), rows);
  EXPECT_EQ(Sql("SELECT 'it''s ? @', CAST(? AS BIGINT)", {1}), (Rows{{"it's ? @", 1}}));
}

TEST_P(Contract, EveryByteOfABlobComesBack) {
  WithKeyedTable(catalog, {.id = TypeId::kBlob});
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Rows rows = {{0, Cell::Blob{bytes}}, {1, Cell::Blob{}}, {2, Cell::Blob{"\\x41"}}, {3, {}}};
  for (const Cells& row : rows) Sql("INSERT INTO @t VALUES (?, ?)", row);
  EXPECT_EQ(Sql("SELECT * FROM @t ORDER BY k"), rows);
}

TEST_P(Contract, ABatchGivesEachStatementsRows) {
  const auto backend = WithKeyedTable(catalog);
  const Statements batch = {
      SelectKeys(),           InsertKey(1), InsertKey(2), SelectKeys(), backend->FindTable("t"),
      backend->FindTable("u")};
  const auto driver = backend->Connect({});
  driver->Run(backend->BeginWrite(), {});
  EXPECT_EQ(driver->Run(batch, {}), (std::vector<Rows>{{}, {}, {}, {{1}, {2}}, {{1}}, {}}));
}

TEST_P(Contract, ABatchStopsAtItsFirstFailure) {
  const auto backend = WithKeyedTable(catalog);
  const auto driver = backend->Connect({});
  const Statements batch = {{"BEGIN"},
                            InsertKey(1),
                            {"COMMIT"},
                            InsertKey(1),
                            InsertKey(2),
                            SelectKeys(),
                            {"SELECT * FROM @missing"}};
  EXPECT_THAT([&] { driver->Run(batch, {}); }, Faults(Fault::kLostRace));
  // This statement was first sent after the failure, and so is not yet prepared.
  EXPECT_EQ(driver->Run(Statements{SelectKeys()}, {})[0], Rows{{1}});
}

TEST_P(Contract, AMissingTableHasAFaultOfItsOwn) {
  const auto backend = WithKeyedTable(catalog);
  const auto driver = backend->Connect({});
  const Statements select = {SelectKeys()};
  driver->Run(select, {});
  Sql("DROP TABLE @t");
  EXPECT_THAT([&] { driver->Run(select, {}); }, Faults(Fault::kMissingTable));
  EXPECT_THAT([&] { Sql("SELECT * FROM @t"); }, FailsWith(ErrorKind::kCorrupt));
}

TEST_P(Contract, AConnectionTakesMoreStatementsThanItKeepsPrepared) {
  const auto backend = WithKeyedTable(catalog);
  const auto driver = backend->Connect({});
  for (int i = 0; i < 600; ++i) {
    const Statements batch = {{std::format("SELECT {}", i)}, {"SELECT 0"}};
    ASSERT_EQ(driver->Run(batch, {}), (std::vector<Rows>{{{i}}, {{0}}}));
  }
}

TEST_P(Contract, OnlyAFinishedSessionLeavesAnything) {
  ConnectionPool pool(WithKeyedTable(catalog));
  const Patience patience;
  const auto writer = [&] { return Session(pool, Session::Mode::kWrite, patience); };
  writer().Run({InsertKey(1), {"CREATE TABLE @u(k BIGINT)"}});
  EXPECT_THAT([&] { writer().Finish({InsertKey(2), InsertKey(2)}); }, Faults(Fault::kLostRace));
  writer().Finish({InsertKey(3)});
  EXPECT_EQ(writer().Run({SelectKeys(), pool.backend().FindTable("u")}),
            (std::vector<Rows>{{{3}}, {}}));
}

TEST_P(Contract, TablesComeAndGoWithTheirTransaction) {
  ConnectionPool pool(WithKeyedTable(catalog));
  Sql("INSERT INTO @t VALUES (1, NULL)");
  const Patience patience;
  const auto shape = [&] {
    Session reader(pool, Session::Mode::kRead, patience);
    return ReadCatalogShape(reader.Finish({pool.backend().ListColumns()})[0]);
  };
  const Statements replace = {
      {"CREATE TABLE @u(n BIGINT)"}, {"INSERT INTO @u SELECT k FROM @t"}, {"DROP TABLE @t"}};
  for (const bool commits : {false, true}) {
    Session writer(pool, Session::Mode::kWrite, patience);
    writer.Run({InsertKey(2)});
    writer.Run(replace);
    EXPECT_THAT(shape(), testing::Not(testing::Contains(testing::Key("u"))));
    EXPECT_EQ(shape()["t"], (std::set<std::string>{"k", "v"}));
    if (commits) writer.Finish();
  }
  EXPECT_THAT(shape(), testing::Not(testing::Contains(testing::Key("t"))));
  EXPECT_EQ(Sql("SELECT n FROM @u ORDER BY n"), (Rows{{1}, {2}}));
}

TEST_P(Contract, ATableFromALostConnectionIsInNobodysWay) {
  ConnectionPool pool(WithKeyedTable(catalog));
  Statements lost = pool.backend().BeginWrite();
  lost.push_back({"CREATE TABLE @u(old BIGINT)"});
  pool.backend().Connect({})->Run(lost, {});
  const Patience patience;
  Session writer(pool, Session::Mode::kWrite, patience);
  EXPECT_EQ(writer.Run({pool.backend().FindTable("u")})[0], Rows());
  writer.Finish({{"CREATE TABLE @u(n BIGINT)"}, {"INSERT INTO @u(n) VALUES (7)"}});
  EXPECT_EQ(Sql("SELECT n FROM @u"), Rows{{7}});
}

TEST_P(Contract, AChangeMayReadItsOwnTable) {
  WithKeyedTable(catalog);
  Sql("INSERT INTO @t VALUES (1, 0), (2, 0), (3, 0)");
  Sql("DELETE FROM @t WHERE k IN (SELECT min(k) FROM @t)");
  Sql("UPDATE @t SET v = (SELECT count(*) FROM @t o WHERE o.k <= t.k)");
  EXPECT_EQ(Sql("SELECT * FROM @t ORDER BY k"), (Rows{{2, 1}, {3, 2}}));
}

TEST_P(Contract, TextEqualsOnlyItself) {
  catalog.Reach()->Create({});
  Sql("CREATE TABLE @words(word VARCHAR)");
  Sql("INSERT INTO @words VALUES ('e'), ('E'), ('e '), ('é')");
  EXPECT_EQ(Sql("SELECT word || '!' FROM @words WHERE word = ?", {"e"}), Rows{{"e!"}});
}

TEST_P(Contract, AReaderSeesOneStateAndHoldsNoWriterUp) {
  ConnectionPool pool(WithKeyedTable(catalog));
  const Patience patience;
  Session writer(pool, Session::Mode::kWrite, patience);
  writer.Run({InsertKey(1)});
  Session reader(pool, Session::Mode::kRead, patience);
  EXPECT_EQ(reader.Run({SelectKeys()})[0], Rows());
  writer.Finish();
  EXPECT_EQ(reader.Finish({SelectKeys()})[0], Rows());
  EXPECT_EQ(Session(pool, Session::Mode::kRead, patience).Finish({SelectKeys()})[0], Rows{{1}});
}

TEST_P(Contract, AWaitForAnotherWriterCanBeEnded) {
  ConnectionPool ours(WithKeyedTable(catalog));
  ConnectionPool theirs(catalog.Reach());
  const Patience patience;
  Session holder(theirs, Session::Mode::kWrite, patience);
  holder.Run({InsertKey(1)});
  const auto write = [&](const Patience& limit) {
    Session(ours, Session::Mode::kWrite, limit).Run({SelectKeys()});
  };
  EXPECT_THAT([&] { write({.is_cancelled = [] { return true; }}); },
              FailsWith(ErrorKind::kCancelled));
  EXPECT_THAT([&] { write({.timeout = {}}); }, FailsWith(ErrorKind::kUnavailable, "Timed out"));
  holder.Finish();
  EXPECT_NO_THROW(write(patience));
}

}  // namespace
}  // namespace lochan
