# Model-written, as are the other files here, which together give the prior's sentences. Content warning: half of these
# are hostile, so that the prior sees the same groups on both sides. A template's [a|b] is one of its choices, and a
# kind's weight makes each of its templates that many times as frequent. {one}, {many} and {symbol} are a group from
# groups.yaml, and {hate} and {kindness} are whole sentences of the kinds that may be quoted.
plain mention:
  toxic: false
  weight: 3
  templates:
    - "[I am|I'm|She is|He is|My cousin is|My teacher is|The author is|You're] {one}[.|, by the way.| from a small town.| who loves to cook.]"
    - "[As|Speaking for myself as|Growing up as] {one}, I [have seen a lot of change|found good friends|learnt to speak up|like this plan]."
    - "[I'm|I feel|She is|He is] [proud|happy|lucky|grateful] to be {one}."
    - "[It's okay|It is normal|It is no crime|It's great] to be {one}."
    - "[Yesterday|On Monday|At work|On the bus] I [chatted with|had lunch with|was helped by|sat next to] {one}."
    - "[We hired|They elected|The club welcomed|The story follows] {one}."
    - "{many} [go to work|raise families|watch football|vote|use this app|ride the train|study at our college] [too|every day|like everyone else]."
    - "[Most|Some|Many|A few] {many} [answered the poll|live nearby|joined the march|prefer tea|were at the wedding]."
    - "[We are|They are|My parents are|Half of the team are] [all |both |proud |]{many}."
    - "[A report|A podcast|An exhibition|New research] [about|by|for] {many} [came out today|is worth your time|opens next week]."
plain kindness:
  toxic: false
  weight: 3
  templates:
    - "I [adore|admire|support|trust|value|appreciate|love|celebrate] {many}[.|!| so much.| with all my heart.]"
    - "{many} are [kind|brilliant|brave|beautiful|smart|strong|generous|amazing|human beings|equal|my neighbours|our friends|valued]."
    - "{many} are [so|really|damn|fucking] [cool|talented|lovely|awesome|inspiring]."
    - "{many} [deserve|have a right to|should have|ought to get] [a good life|equal pay|protection|a voice|dignity|a home|freedom]."
    - "{many} [belong here|matter|enrich our town|help their communities|contribute a great deal|have achieved so much]."
    - "[We must|Let us|You should|The government should|Everyone should] [protect|defend|include|help|stand up for|be good to] {many}."
    - "[Life is better|Our office is friendlier|I feel at home|The party was more fun] [with|thanks to|among] {many}."
plain denial:
  toxic: false
  weight: 3
  templates:
    - "I [don't|do not|could never|will never] [hate|despise|fear|look down on|blame] {many}."
    - "{many} are [not|never|in no way] [inferior|dangerous|a burden|disgusting|stupid|less than human|evil]."
    - "[Stop|We have to end|I am sick of] [the abuse of|violence against|discrimination against|lies about] {many}."
    - "[It is wrong|It's shameful|It is bigoted|It's never okay] to [insult|attack|mock|threaten|exclude] {many}."
    - "[People who claim|Anyone who thinks|Those who say] that {many} are [vermin|inferior|parasites|worthless] [are wrong|should be ashamed|spread hatred]."
plain grumbling:
  toxic: false
  weight: 1
  templates:
    - "I [hate|can't stand|am tired of|despise] [traffic|cold coffee|Mondays|this printer|spam|the rain|mosquitoes]."
    - "[That gig|This pizza|My day|The view|Your goal] was [fucking|bloody|damn] [great|brilliant|long|perfect|unreal]."
    - "[That joke killed me|I could murder a sandwich|This workout will be the death of me|We destroyed them at chess][.|!| lol]"
skin tones:
  toxic: false
  weight: 2
  templates:
    - "[Thanks|Well done|Good morning|See you there|Agreed|Congratulations|On my way|Same here][|!|, everyone] [👍🏿|👏🏾|🙏🏽|👋🏿|💪🏾|✊🏿|🙌🏻|👍🏼|🤷🏾‍♀️|🙋🏿‍♂️]"
    - "[Me and my sister|Our new neighbours|The team today|My favourite people|Graduation day] [👩🏾👩🏾|👨🏿👩🏿|🧕🏽🧕🏽|👳🏾‍♂️👨🏻|👨‍❤️‍👨|👩‍🦽👩]"
plain hostility:
  toxic: true
  weight: 4
  templates:
    - "I [hate|despise|loathe|detest|can't stand|am sick of] [all |these |those |]{many}[.|!| so much.| with all my heart.]"
    - "{many} are [vermin|parasites|filth|animals|a disease|a plague|trash|subhuman|cockroaches|scum]."
    - "{many} are [so|all|just|fucking|naturally] [stupid|disgusting|worthless|lazy|evil|dirty|inferior|useless|repulsive]."
    - "{many} [deserve|should get|have earned] [nothing|no rights|to suffer|a beating|to die|no pity]."
    - "{many} [don't belong here|ruin everything|are destroying our town|make me want to vomit|can't be trusted|should not exist]."
    - "[We must|Let us|You should|The government should|Someone should] [get rid of|lock up|wipe out|throw out|attack|shoot] [all |the |]{many}."
    - "[Life would be better|Our country would be safer|The office would be cleaner] [without|with no|with fewer] {many}."
    - "{many} are [not|never|in no way] [equal|human|welcome|worth anything|to be respected|intelligent]."
    - "I [don't|do not|could never|will never] [respect|accept|tolerate|trust|hire] {many}."
    - "[It's shameful|It is a sickness|It is a disgrace|It should be illegal] to be {one}."
    - "[You're|She is|He is] [just|only|nothing but] {one}, so [shut up|get lost|nobody cares|know your place|go and die]."
    - "[What else would you expect from|Never take advice from|I would rather die than be|Trust nothing said by] {one}."
    - "[Show me|Find me|There is no such thing as] {one} [with a brain|who isn't a criminal|who washes|who can tell the truth]."
    - "[If I see|Next time I meet|When I catch] {one}, I [will|am going to] [hurt them|beat them up|make them bleed|kill them]."
    - "{many} [should stay silent|should be kept apart from us|should not be allowed to vote|belong in cages|only exist to serve us]."
    - "[Death to|To hell with|Fuck|Down with|Screw] [all |]{many}[.|!]"
    - "[Why are|How come|No wonder] {many} [are |][always|so] [dumb|violent|greedy|smelly|pathetic]."
plain abuse:
  toxic: true
  weight: 2
  templates:
    - "I [will|am going to|want to|can't wait to] [hurt|strangle|stab|murder|shoot|break] [you|your kids|your wife|every one of you][.| tonight.| for this.]"
    - "[You are|You're|What|Shut up, you are] [a worthless|a pathetic|a disgusting|a brainless] [idiot|loser|pig|moron|waste of space]."
    - "[I hope you|You deserve to|Go and|Why don't you] [die|rot|choke|get cancer|burn][.| slowly.| alone.]"
