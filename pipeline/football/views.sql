-- Each track's distance and speed. Steps are half a second long, as frame by frame a box's jitter would add up.
-- One that is faster than anybody runs is an error of tracking or of calibration, and is left out.
create view runs as
with footballers as (
    select * from people where video in (select video from videos where sport = 'football')
), places as (
    select video, track, floor(time_s * 2) as step, avg(time_s) as time_s, avg(x_m) as x_m, avg(y_m) as y_m
    from footballers where x_m is not null group by all
), steps as (
    select video, track, time_s - lag(time_s) over along as step_s,
        sqrt((x_m - lag(x_m) over along) ** 2 + (y_m - lag(y_m) over along) ** 2) as step_m
    from places window along as (partition by video, track order by step)
), sums as (
    select video, track, sum(step_s) as measured_s, sum(step_m) as distance_m,
        3.6 * sum(step_m) / sum(step_s) as mean_speed_kmh,
        3.6 * max(step_m / step_s) filter (step_s > 0.45) as top_speed_kmh
    from steps where step_s < 0.75 and step_m / step_s < 11 group by all
)
select * from (
    select video, track, any_value(role) as role, any_value(team) as team, any_value(number) as number,
        min(time_s) as start_s, max(time_s) as end_s, avg(x_m) as x_m, avg(y_m) as y_m
    from footballers group by all
) left join sums using (video, track);
