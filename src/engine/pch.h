#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <span>
#include <variant>

#include "engine/duckdb.h"
