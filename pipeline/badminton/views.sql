-- Each rally once: no repeat, and no let.
create view counted_rallies as
select * from rallies
where match is not null and repeat_of is null and coalesce(reason not like 'a let:%', true);

-- Singles shots whose hitter is known, with the score as the hitter saw it.
create view player_shots as
select s.*, r.match, r.game, r.event, r.round, r.date,
    if(s.player = r.player_1, r.player_2, r.player_1) as opponent,
    if(s.player = r.player_1, r.points_1, r.points_2) as points,
    if(s.player = r.player_1, r.points_2, r.points_1) as opponent_points,
    r.server = s.player as serving,
    r.winning_player = s.player as won_rally
from shots s join counted_rallies r using (video, rally)
where r.discipline = 'singles' and s.player is not null;

create view matches as
select video, match, discipline,
    any_value(player_1) as player_1, any_value(player_2) as player_2,
    any_value(event) as event, any_value(round) as round, any_value(date) as date,
    min(start_s) as start_s, max(end_s) as end_s, max(game) as games,
    count(*) as rallies, sum(shots)::bigint as shots,
    count(*) filter (winning_player = player_1) as won_1,
    count(*) filter (winning_player = player_2) as won_2,
    count(*) filter (winning_player is null) as undecided,
    sum(missed_after)::bigint as missed_rallies
from counted_rallies
group by video, match, discipline;

-- "player 1" is somebody else in every match, so the unnamed keep their video and match.
create view players as
with sides as (
    select video, match, discipline, winning_player, unnest([player_1, player_2]) as player from counted_rallies
), hit as (
    select video, match, player, 'singles' as discipline, count(*) as shots,
        count(*) filter (outcome = 'winner') as winners, count(*) filter (outcome = 'error') as errors
    from player_shots group by all
), played as (
    select video, match, player, discipline, count(*) as rallies,
        count(*) filter (winning_player = player) as won, count(*) filter (winning_player <> player) as lost
    from sides group by all
)
select player, discipline,
    if(player in ('player 1', 'player 2'), video, null) as video,
    if(player in ('player 1', 'player 2'), match, null) as match,
    count(*) as matches, sum(rallies)::bigint as rallies, sum(won)::bigint as won, sum(lost)::bigint as lost,
    sum(shots)::bigint as shots, sum(winners)::bigint as winners, sum(errors)::bigint as errors
from played left join hit using (video, match, player, discipline)
group by 1, 2, 3, 4;
