# Rebuilds a shipped model, and first whatever it learns from, teacher labels included:
#
#   make -f rebuild.mk shuttle DATA=FOLDER_OF_THE_SETS BLAZEPOSE=pose_landmark_full.tflite
#
# The first round, in held/, leaves some groups out and gives the figures. The second, in all/, goes on from it with
# everything. It tracks the videos with the first round's weights on purpose: two venues then look to the hit and
# stroke networks as new footage will.
WORK ?= runs/rebuild
SHOTBOOK ?= shotbook
MODELS := shuttle detector pose hits strokes sequence swing feet lines table ball bounces technique batting \
	phases judge footballers pitch numbers
FIRST_ROUND := swing feet lines table ball phases footballers pitch numbers
ifndef DATA
$(error DATA must name the folder of the labelled sets)
endif

.PHONY: all $(MODELS)
all: $(MODELS)
$(filter-out $(FIRST_ROUND),$(MODELS)): %: $(WORK)/all/%.safetensors
$(FIRST_ROUND): %: $(WORK)/held/%.safetensors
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
data.table := $(addprefix $(DATA)/,people badminton/unlabelled_stills badminton/player_boxes football/pitch_keypoints)
data.ball := $(DATA)/table_tennis
data.bounces := $(data.ball)
data.technique := $(data.ball) labels/table_tennis
data.batting := $(DATA)/cricket $(DATA)/people $(DATA)/badminton/unlabelled_stills labels/cricket
data.judge := $(WORK)/fifths $(DATA)/diving/unlv_dive/clips
data.phases := $(data.judge) $(addprefix $(DATA)/,badminton/unlabelled_clips badminton/aicup_rallies cricket/shot_clips football/broadcast_clips table_tennis/pro_rallies)
data.footballers := $(DATA)/football
data.pitch := $(DATA)/football
data.numbers := $(DATA)/football $(FONTS)

# The dives in five groups, by their numbers.
$(WORK)/fifths/labels.csv:
	mkdir -p "$(@D)"
	tr -d '\r' <$(DATA)/diving/unlv_dive/labels.csv | awk -F, '{ print $$0 "," (NR > 1 ? "fifth-" $$1 % 5 : "group") }' >$@

MATCHES := lebrun_ban lebrun_duda lebrun_fan lebrun_karlsson lebrun_ma lebrun_ovtcharov fan_moregard
PAIRS := $(addprefix club_strokes-g,02 04 06 07 08 09 10 13)
LEAVING = $(or $(leave.$*),--hold-out Bangkok Tokyo --validate-on none)
leave.detector := --hold-out Bangkok Tokyo changzhou_singles --validate-on none
leave.table := --validate-on none
leave.ball := --hold-out $(MATCHES) $(PAIRS) --validate-on none
leave.bounces := --hold-out $(MATCHES) --validate-on none
leave.technique := --hold-out $(MATCHES) --validate-on $(PAIRS)
leave.batting := --hold-out $(shell cat labels/cricket/held_out.txt) --validate-on none
leave.phases := --hold-out fifth-0 --validate-on none
leave.judge := $(leave.phases)
leave.footballers := --hold-out $(addprefix bundesliga-,42ba34 40cd38 121364) --validate-on none
leave.pitch := --hold-out $(addprefix bundesliga-,42ba34 0bfacc 54745b) --validate-on none
leave.numbers := --hold-out kit-B --validate-on none

held.shuttle := --steps 20000
held.detector := --steps 5100
held.hits := --steps 12500 --weights $(WORK)/held
held.strokes := --steps 14000 --weights $(WORK)/held
held.swing := --weights $(WORK)/held
held.feet := $(held.swing)
held.lines := $(held.swing)
held.bounces := --weights $(addprefix $(WORK)/held/,table.safetensors ball.safetensors)
held.technique := $(held.bounces) $(WORK)/held/bounces.safetensors
held.judge := --weights $(WORK)/held/phases.safetensors
held.pitch := --steps 6000
held.numbers := --steps 4500

all.shuttle := --steps 7000
all.detector := --steps 2300
all.pose := --steps 1200
all.hits := --steps 6000
all.strokes := --steps 3200
all.sequence := --steps 2000
# That match's bounces are labelled 30 frames early.
all.bounces := --steps 1500 --hold-out lebrun_duda $(held.bounces) $(WORK)/held/bounces.safetensors
all.technique := --scratch $(held.bounces) $(WORK)/all/bounces.safetensors
all.judge := --steps 600
all.batting := --steps 600 --weights $(WORK)/held/batting.safetensors

TRAIN = $(SHOTBOOK) train $* --data $(or $(data.$*),$(DATA)/badminton) --out $(@D)

$(WORK)/held/%.safetensors:
	$(TRAIN) --scratch $(LEAVING) $(held.$*)

$(WORK)/all/%.safetensors: $(WORK)/held/%.safetensors
	$(TRAIN) --validate-on none --seed 1 $(if $(findstring --weights,$(all.$*)),,--weights $(WORK)/held) $(all.$*)

$(patsubst %,$(WORK)/held/%.safetensors,detector pose): $(TAUGHT)
$(patsubst %,$(WORK)/held/%.safetensors,hits strokes swing feet lines): $(patsubst %,$(WORK)/held/%.safetensors,shuttle detector pose)
$(patsubst %,$(WORK)/held/%.safetensors,shuttle detector pose): $(WORK)/sim/clips.csv
$(WORK)/held/bounces.safetensors: $(patsubst %,$(WORK)/held/%.safetensors,table ball)
$(WORK)/held/technique.safetensors: $(WORK)/held/bounces.safetensors
$(WORK)/all/technique.safetensors: $(WORK)/all/bounces.safetensors
$(WORK)/held/phases.safetensors: $(WORK)/fifths/labels.csv
$(WORK)/held/judge.safetensors: $(WORK)/held/phases.safetensors
