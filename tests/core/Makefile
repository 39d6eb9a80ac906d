# Builds the core and its tests without R. Run it from the package's root, as tools/platforms does:
#
#   make -f tests/core/Makefile BUILD=folder EIGEN=folder DOCTEST=folder [CXX=compiler]
.DEFAULT_GOAL = programs
include src/Makevars

CXXFLAGS = -O2 -Wall -Wextra -Wpedantic
CPPFLAGS = -std=gnu++17 -DNDEBUG -Isrc -Itests/core/stand_ins $(filter -D%,$(PKG_CPPFLAGS)) \
  -isystem $(EIGEN) -isystem $(DOCTEST) -MMD -MP

core = $(CORE:%=$(BUILD)/src/%) $(BUILD)/tests/core/stand_ins/lapack.o
tests = $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/core/*.cpp))
speed = $(BUILD)/bench/core_speed.o

programs: $(BUILD)/tests.exe $(BUILD)/speed.exe
$(BUILD)/tests.exe: $(core) $(tests)
$(BUILD)/speed.exe: $(core) $(speed)
$(BUILD)/%.exe:
	$(CXX) $(LDFLAGS) -o $@ $^ -pthread

$(BUILD)/%.o: %.cpp src/Makevars tests/core/Makefile
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

# The tests' own code compiles faster so.
$(tests): CXXFLAGS += -O1

-include $(patsubst %.o,%.d,$(core) $(tests) $(speed))
