# Rebuilds a shipped model, and first whatever it learns from, teacher labels included:
#
#   make -f rebuild.mk shuttle DATA=FOLDER_OF_THE_SETS BLAZEPOSE=pose_landmark_full.tflite
#
# The first round, in held/, leaves two venues out and gives the figures. The second, in all/, goes on from it with
# everything. It tracks the videos with the first round's weights on purpose: two venues then look to the hit and
# stroke networks as new footage will.
WORK ?= runs/rebuild
SHOTBOOK ?= shotbook
MODELS := shuttle detector pose hits strokes sequence swing feet lines
ifndef DATA
$(error DATA must name the folder of the labelled sets)
endif

.PHONY: all $(MODELS)
all: $(MODELS)
$(filter-out swing feet lines,$(MODELS)): %: $(WORK)/all/%.safetensors
swing feet lines: %: $(WORK)/held/%.safetensors
.SECONDARY:

# How many pictures the teachers label, and in which sets.
teach.rallies := 280 badminton/aicup_rallies
teach.badminton := 70 badminton/unlabelled_stills badminton/unlabelled_clips
teach.halls := 32 badminton/unlabelled_clips badminton/shuttle_other_views
teach.table_tennis := 70 table_tennis
teach.cricket := 70 cricket/shot_clips cricket/colour_stills
teach.diving := 60 diving
teach.more := 200 cricket/shot_images diving
teach.football := 15 football/broadcast_clips football/tracking_clip
TAUGHT := $(patsubst teach.%,$(WORK)/teacher/%/annotations.json,$(sort $(filter teach.%,$(.VARIABLES))))

$(WORK)/teacher/%/annotations.json:
	rm -rf "$(@D)"
	$(SHOTBOOK) label --blazepose $(or $(BLAZEPOSE),$(error BLAZEPOSE must name pose_landmark_full.tflite)) --out $(@D) --pictures $(firstword $(teach.$*)) --data $(addprefix $(DATA)/,$(wordlist 2,9,$(teach.$*)))

$(WORK)/sim/clips.csv:
	rm -rf "$(@D)"
	$(SHOTBOOK) simulate --out $(@D) --clips 12 --seed 1

data.shuttle := $(DATA)/badminton $(WORK)/sim
data.hits := $(data.shuttle)
data.strokes := $(data.shuttle)
data.lines := $(data.shuttle)
data.detector := $(addprefix $(DATA)/,people badminton/player_boxes football/player_boxes football/team_boxes) $(WORK)/teacher $(WORK)/sim
data.pose := $(data.detector)

held.shuttle := --steps 20000
held.detector := changzhou_singles --steps 5100
held.hits := --steps 12500 --weights $(WORK)/held
held.strokes := --steps 14000 --weights $(WORK)/held
held.swing := --weights $(WORK)/held
held.feet := $(held.swing)
held.lines := $(held.swing)

all.shuttle := --steps 7000
all.detector := --steps 2300
all.pose := --steps 1200
all.hits := --steps 6000
all.strokes := --steps 3200
all.sequence := --steps 2000

TRAIN = $(SHOTBOOK) train $* --data $(or $(data.$*),$(DATA)/badminton) --out $(@D) --validate-on none

$(WORK)/held/%.safetensors: $(WORK)/sim/clips.csv
	$(TRAIN) --scratch --hold-out Bangkok Tokyo $(held.$*)

$(WORK)/all/%.safetensors: $(WORK)/held/%.safetensors
	$(TRAIN) --weights $(WORK)/held --seed 1 $(all.$*)

$(patsubst %,$(WORK)/held/%.safetensors,detector pose): $(TAUGHT)
$(patsubst %,$(WORK)/held/%.safetensors,hits strokes swing feet lines): $(patsubst %,$(WORK)/held/%.safetensors,shuttle detector pose)
