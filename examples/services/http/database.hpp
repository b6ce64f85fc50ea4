// One connection to the HTTP service's SQLite database. Its calls block, and are for one thread at a time.
#pragma once

#include <sqlite3.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

class database {
public:
    /// With no file, it has a few words in memory.
    explicit database(const std::optional<std::string>& file) {
        sqlite3* opened = nullptr;
        const int access = file ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
        const int status = sqlite3_open_v2(file ? file->c_str() : ":memory:", &opened, access, nullptr);
        connection_.reset(opened);
        check(status);
        if (!file) check(sqlite3_exec(opened, sample, nullptr, nullptr, nullptr));

        sqlite3_stmt* prepared = nullptr;
        check(sqlite3_prepare_v2(opened, "SELECT meaning FROM words WHERE word = ?", -1, &prepared, nullptr));
        query_.reset(prepared);
    }

    /// Nothing if there is no such word, or if `stop` has cut the query short.
    std::optional<std::string> meaning_of(const std::string& word, std::stop_token stop) {
        const auto is_stopped = [](void* token) {
            return static_cast<std::stop_token*>(token)->stop_requested() ? 1 : 0;
        };
        sqlite3_stmt* const query = query_.get();
        const std::unique_ptr<sqlite3_stmt, resetter> at_the_end(query);
        sqlite3_progress_handler(connection_.get(), 1'000, is_stopped, &stop);

        // The word is bound as a value, and is never a part of the SQL.
        check(sqlite3_bind_text(query, 1, word.data(), static_cast<int>(word.size()), nullptr));
        const int status = sqlite3_step(query);
        if (status == SQLITE_DONE || status == SQLITE_INTERRUPT) return std::nullopt;
        if (status != SQLITE_ROW) check(status);
        const unsigned char* const text = sqlite3_column_text(query, 0);
        return std::string(text, text + sqlite3_column_bytes(query, 0));
    }

private:
    static constexpr const char* sample = R"(
        CREATE TABLE words(word TEXT PRIMARY KEY, meaning TEXT);
        INSERT INTO words VALUES ('sender', 'a description of work'), ('scheduler', 'a place for work to run');)";

    struct closer {
        void operator()(sqlite3* connection) const noexcept { sqlite3_close(connection); }
        void operator()(sqlite3_stmt* query) const noexcept { sqlite3_finalize(query); }
    };

    struct resetter {
        void operator()(sqlite3_stmt* query) const noexcept {
            sqlite3_progress_handler(sqlite3_db_handle(query), 0, nullptr, nullptr);
            sqlite3_reset(query);
            sqlite3_clear_bindings(query);
        }
    };

    void check(int status) const {
        if (status != SQLITE_OK)
            throw std::runtime_error(std::string("the database: ") + sqlite3_errmsg(connection_.get()));
    }

    std::unique_ptr<sqlite3, closer> connection_;
    std::unique_ptr<sqlite3_stmt, closer> query_;
};
