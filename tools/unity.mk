# With --enable-unity, the files that a program or library has in one folder are compiled as one
# unit, FOLDER/TARGET.unit.o. Flags that are set for a folder reach it; those of one file do not.

# Not CUDA's files, and not test/support, of which some programs can link only a part.
joinable = $(foreach object,$(filter-out test/support/%,$(am_$1_OBJECTS)), \
  $(if $(wildcard $(srcdir)/$(object:.o=.cpp)),$(object)))

# Each target's objects give way to its units.
units := $(foreach target,$(patsubst am_%_OBJECTS,%,$(filter am_%_OBJECTS,$(.VARIABLES))), \
  $(eval override $(target)_OBJECTS := \
    $(addsuffix $(target).unit.o,$(sort $(dir $(call joinable,$(target))))) \
    $(filter-out $(call joinable,$(target)),$(am_$(target)_OBJECTS))) \
  $(filter %.unit.o,$($(target)_OBJECTS)))

members = $(foreach object,$(call joinable,$(@F:.unit.o=)), \
  $(if $(filter $(@D)/,$(dir $(object))),$(srcdir)/$(object:.o=.cpp)))

# The headers that nearly all units parse are precompiled, once for each level of optimisation. GCC
# only takes such a header if it comes first.
usual_headers = algorithm array chrono cmath complex filesystem fstream functional map memory \
  optional random set span sstream string thread unordered_map vector fmt/format.h
precompiled/O0.hpp.gch: usual_headers += boost/test/unit_test.hpp
# These folders only direct the work.
$(patsubst %,src/%/libcore_a.unit.o,api checkpoint context engine host schema theory): OPTIMIZE = -O1
# The tests' helper programs do not link Boost.Test.
$(filter-out %test.unit.o %_a.unit.o,$(filter test/%,$(units))): OPTIMIZE = -O1
precompiled/%.hpp.gch: OPTIMIZE = -$*
precompiled/%.hpp.gch: config.h
	$(AM_V_CXX)$(MKDIR_P) $(@D) && printf '#include <%s>\n' $(usual_headers) >$(@:.gch=) && \
	  $(CXXCOMPILE) -c -x c++-header -o $@ $(@:.gch=)
precompiled = precompiled/$(OPTIMIZE:-%=%).hpp
$(units): private DEFS += -include $(precompiled)

# GCC takes an included file for a header, and would warn of its private types.
.SECONDEXPANSION:
$(units): $$(members) $$(precompiled).gch
	$(AM_V_CXX)rm -rf $(@:.o=) && $(MKDIR_P) $(@:.o=) && \
	  $(srcdir)/tools/in-one-unit $(@:.o=)/part $(members) -- \
	  $(CXXCOMPILE) -Wfatal-errors -Wno-subobject-linkage -MMD -MP -MT $@ -c -o {}.o {}.cpp
	$(AM_V_at)$(LD) -r -o $@ $(@:.o=)/*.o
-include $(wildcard $(units:.o=/*.d))

mostlyclean-local:
	rm -rf precompiled $(units:.o=)
