package provenance

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

var (
	numericDate = regexp.MustCompile(`^(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:t\d.*)?|(\d\d?)([-/.])(\d\d?)(?:[-/.](\d{4}|\d\d))?)$`)
	dayPattern  = regexp.MustCompile(`^(\d\d?)(st|nd|rd|th)?$`)
	timePattern = regexp.MustCompile(`(?:^|^[\d-]{10}t)(\d\d?)(?:[:.](\d\d))?(?::\d\d(?:\.\d+)?)?(am|pm|a\.m|p\.m|h)?(?:z|[+-][\d:]+)?$`)
)

// anyDay is the key of a day such as "tomorrow" where the task has no time.
const anyDay = "any day"

// dayKeys returns every key under which a mention may state a day.
func dayKeys(day time.Time) []string {
	return []string{day.Format(time.DateOnly), day.Format("01-02"), day.Format("day 2"), day.Weekday().String()}
}

// date reads a day: "2024-05-15", "3/4", "May 5", "the 5th of May", "tomorrow", "next Friday", "in three days".
func (s *Speech) date(i int) mention {
	m, key, lex := mention{shape: words.Date, end: i + 1}, s.key(i), s.lex
	relative := func(days ...int) {
		for _, n := range days {
			m.keys = append(m.keys, s.now.AddDate(0, 0, n).Format(time.DateOnly))
		}
		if s.now.IsZero() {
			m.keys = []string{anyDay}
		}
	}
	offset, named := lex.Days[key]
	if n, ok := lex.Days[key+" "+s.key(i+1)+" "+s.key(i+2)]; ok {
		offset, named, m.end = n, true, i+3
	}
	day, ordinal := s.day(i)
	switch weekday := lex.Weekdays[key]; {
	case named:
		relative(offset)
	case weekday != 0 && s.now.IsZero():
		m.keys = []string{time.Weekday(weekday % 7).String()}
	case weekday != 0: // people differ on which Friday "next Friday" is
		ahead := (weekday + 7 - int(s.now.Weekday())) % 7
		relative(ahead, ahead+7, ahead-7)
	case lex.Months[key] != 0:
		at := i + 1
		if s.is(at, words.Determiner) {
			at++
		}
		if day, _ = s.day(at); day > 0 {
			m.end = at + 1
			s.addDay(&m, lex.Months[key], day)
		}
	case s.tokens[i].Shape == words.Code || s.tokens[i].Shape == words.Number && strings.Count(key, ".") == 2:
		if p := numericDate.FindStringSubmatch(key); p != nil && p[1] != "" {
			m.keys = []string{fmt.Sprintf("%s-%02d-%02d", p[1], atoi(p[2]), atoi(p[3]))}
		} else if p != nil && (p[7] != "" || p[5] == "/") {
			s.addDate(&m, atoi(p[7]), atoi(p[4]), atoi(p[6]))
			s.addDate(&m, atoi(p[7]), atoi(p[6]), atoi(p[4]))
		}
	}
	if len(m.keys) == 0 && day > 0 && lex.Months[key] == 0 {
		s.dayFirst(&m, i, day, ordinal)
	}
	if len(m.keys) > 0 {
		return m
	}
	if n, end, unit := s.count(i); end > i && n < 1000 { // "three days ago", "in 2 weeks"
		if unit == "" {
			unit = s.key(end)
		}
		if days := int(n) * lex.Durations[unit] / 86400; days > 0 {
			m.end, m.ambiguous = end, true
			if relative(days, -days); days%30 == 0 && !s.now.IsZero() {
				m.keys = append(m.keys, s.now.AddDate(0, days/30, 0).Format(time.DateOnly), s.now.AddDate(0, -days/30, 0).Format(time.DateOnly))
			}
			return m
		}
	}
	return mention{}
}

// dayFirst reads a day whose month comes after it, came just before it, or goes without saying.
func (s *Speech) dayFirst(m *mention, i, day int, ordinal bool) {
	for _, step := range []int{1, -1} {
		for j := i + step; max(j-i, i-j) <= 5 && s.key(j) != ""; j += step {
			if month := s.lex.Months[s.key(j)]; month != 0 && (ordinal || j == i+1 || s.is(i+step, words.Joining|words.Toward)) {
				if j > i && j <= i+2 {
					m.end = j + 1
				}
				s.addDay(m, month, day)
				return
			} else if other, _ := s.day(j); other == 0 && !s.is(j, words.Determiner|words.Preposition|words.Joining) {
				break
			}
		}
	}
	if !ordinal || s.tokens[i].Shape <= words.Name {
		return
	}
	if m.keys, m.ambiguous = []string{fmt.Sprint("day ", day)}, true; !s.now.IsZero() {
		m.keys = nil
		for months := range 3 {
			m.keys = append(m.keys, time.Date(s.now.Year(), s.now.Month()+time.Month(months-1), day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
		}
	}
}

// addDay adds a day of a month, in the year that follows the mention, if one does.
func (s *Speech) addDay(m *mention, month, day int) {
	year := atoi(s.key(m.end))
	if year < 1900 || year > 2200 {
		year = 0
	} else {
		m.end++
	}
	s.addDate(m, year, month, day)
}

// addDate takes a day without a year to be the nearest, or the next.
func (s *Speech) addDate(m *mention, year, month, day int) {
	switch {
	case month < 1 || month > 12 || day < 1 || day > 31:
	case year >= 100:
		m.keys = append(m.keys, fmt.Sprintf("%04d-%02d-%02d", year, month, day))
	case year > 0:
		s.addDate(m, 2000+year, month, day)
	case s.now.IsZero():
		m.keys = append(m.keys, fmt.Sprintf("%02d-%02d", month, day))
	default:
		for year := s.now.Year() - 1; year <= s.now.Year()+1; year++ {
			at := time.Date(year, time.Month(month), day, 12, 0, 0, 0, s.now.Location())
			if days := at.Sub(s.now).Hours() / 24; -300 < days && days < 364 {
				m.keys = append(m.keys, at.Format(time.DateOnly))
			}
		}
	}
}

func (s *Speech) day(i int) (day int, ordinal bool) {
	key := s.key(i)
	if key != "" && key[0] <= '9' && len(key) <= 4 {
		if m := dayPattern.FindStringSubmatch(key); m != nil && atoi(m[1]) <= 31 {
			return atoi(m[1]), m[2] != ""
		}
	}
	tens, units, _ := strings.Cut(key, "-")
	if day = max(s.lex.Ordinals[key], 0); s.lex.Ordinals[units] > 0 {
		day = s.lex.Numbers[tens] + s.lex.Ordinals[units]
	}
	return day, day > 0
}

// clock reads a time of day, as "14:00". One that does not say which half of the day has both keys.
func (s *Speech) clock(i int) mention {
	m, key := mention{shape: words.Time, end: i + 1}, s.key(i)
	if hour, ok := s.lex.Hours[key]; ok {
		m.keys = []string{fmt.Sprintf("%02d:00", hour)}
		return m
	}
	hour, minute, half := s.lex.Numbers[key], "", ""
	if key[0] <= '9' {
		p := timePattern.FindStringSubmatch(key)
		if p == nil {
			return mention{}
		}
		hour, minute, half = atoi(p[1]), p[2], strings.ReplaceAll(p[3], ".", "")
	}
	if next := strings.ReplaceAll(s.key(i+1), ".", ""); half == "" && (next == "am" || next == "pm" || next == "o'clock") {
		half, m.end = next, i+2
	}
	afternoon := s.is(i-1, words.Afternoon) || s.is(m.end, words.Afternoon) || s.is(m.end+2, words.Afternoon)
	m.ambiguous = half == "h" && minute == "" || half == "" && !strings.Contains(key, ":")
	if hour > 24 || hour == 0 && key[0] != '0' || half == "" && m.ambiguous && !afternoon && s.key(i-1) != "at" {
		return mention{}
	}
	hours := []int{hour}
	switch {
	case half == "am":
		hours[0] = hour % 12
	case half == "pm" || afternoon:
		hours[0] = hour%12 + 12
	case hour < 12 && key[0] != '0' && len(key) < 6:
		hours = append(hours, hour+12)
	}
	for _, h := range hours {
		m.keys = append(m.keys, fmt.Sprintf("%02d:%02d", h, atoi(minute)))
	}
	return m
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // 0 stands for a part that is absent
	return n
}
